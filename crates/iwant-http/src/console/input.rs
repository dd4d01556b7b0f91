//! Reading a page's address and its form. The framework's own refusals would be no pages.

use axum::extract::{Form, FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use iwant_core::{Error, ErrorKind};
use serde::de::DeserializeOwned;

use crate::reply::Failure;

/// The query of a `GET`, or the fields of a form.
pub(super) struct Fields<T>(pub(super) T);

/// The one parameter of a path.
pub(super) struct Named<T>(pub(super) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Fields<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        let fields = match request.method().is_safe() {
            true => Query::try_from_uri(request.uri())
                .map(|Query(fields)| fields)
                .map_err(|it| it.body_text()),
            false => Form::from_request(request, state)
                .await
                .map(|Form(fields)| fields)
                .map_err(|it| it.body_text()),
        };
        fields.map(Self).map_err(|cause| {
            let cause = cause.split_once(": ").map_or(&*cause, |(_, field)| field);
            Error::new(
                ErrorKind::InvalidParams,
                format!("This page cannot use what it was given ({cause})."),
            )
            .into()
        })
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Named<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        Path::from_request_parts(parts, state)
            .await
            .map(|Path(name)| Self(name))
            .map_err(|_| no_such_page())
    }
}

pub(super) fn no_such_page() -> Failure {
    Error::not_found("The console has no page at this address.").into()
}
