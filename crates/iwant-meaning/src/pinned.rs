//! The models that we recommend, each at one commit, so that no later upload changes a score.

use crate::layout::{CONFIG, MODULES, POOLING, QUANTISED_ONNX, SAFETENSORS, TOKENIZER};
use crate::{DEFAULT_MODEL, MULTILINGUAL_MODEL};

pub(crate) struct Pinned {
    pub(crate) model: &'static str,
    #[cfg_attr(not(feature = "hub"), expect(dead_code))]
    pub(crate) commit: &'static str,
    /// The path, size and checksum of each.
    pub(crate) files: &'static [(&'static str, u64, &'static str)],
}

#[rustfmt::skip]
pub(crate) const PINNED: [Pinned; 2] = [
    Pinned {
        model: DEFAULT_MODEL,
        commit: "751bff37182d3f1213fa05d7196b954e230abad9",
        files: &[
            (CONFIG, 650, "72147e4ff4426ebedbfa2146c4a0999def51a313"),
            (TOKENIZER, 711_661, "c17ed520ed8438736732a54957a69306b8822215"),
            (QUANTISED_ONNX, 22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
        ],
    },
    Pinned {
        model: MULTILINGUAL_MODEL,
        commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: &[
            (CONFIG, 645, "c06d5b49495f044e6380e68a60538be17a6bd5d1"),
            (MODULES, 229, "f7640f94e81bb7f4f04daf1668850b38763a13d9"),
            (POOLING, 190, "d1514c3162bbe87b343f565fadc62e6c06f04f03"),
            (TOKENIZER, 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
            (SAFETENSORS, 470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        ],
    },
];
