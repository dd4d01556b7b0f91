use iwant_meaning::{Neighbour, Neighbours, Vector, VectorError};

use crate::noise;

/// Vectors around 40 centres, at all distances. Each dimension is weighed by `weight`.
fn clusters(count: u64, weight: fn(usize) -> f32) -> Vec<(u64, Vector)> {
    let mut random = fastrand::Rng::with_seed(1);
    let centres: Vec<_> = (0..40).map(|_| noise(&mut random, 384)).collect();
    let vector = |key| {
        let (centre, distance) = (random.choice(&centres).unwrap(), 0.4 + random.f32());
        let values = centre.iter().zip(noise(&mut random, 384)).enumerate();
        let values: Vec<_> = values.map(|(at, (c, n))| (c + n * distance) * weight(at)).collect();
        (key, Vector::new(&values).unwrap())
    };
    (0..count).map(vector).collect()
}

fn filled(vectors: &[(u64, Vector)]) -> Neighbours {
    let neighbours = Neighbours::default();
    neighbours.add(vectors).unwrap();
    neighbours
}

fn scan(vectors: &[(u64, Vector)], query: &Vector) -> Vec<Neighbour> {
    let compare = |(key, vector): &(u64, Vector)| Neighbour {
        key: *key,
        similarity: vector.similarity(query),
    };
    let mut all: Vec<_> = vectors.iter().map(compare).collect();
    all.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
    all
}

#[test]
fn nearly_all_of_an_exhaustive_scan_is_found() {
    let even = |_| 1.0;
    let lopsided = |dimension| if dimension < 12 { 20.0 } else { 1.0 };
    for weight in [even, lopsided] {
        let vectors = clusters(3040, weight);
        let (queries, vectors) = vectors.split_at(40);
        let neighbours = filled(vectors);
        for (at_least, limit) in [(0.4, usize::MAX), (0.6, usize::MAX), (-1.0, 10), (0.5, 50)] {
            let (mut found, mut wanted) = (0, 0);
            for (_, query) in queries {
                let nearest = neighbours.nearest(query, at_least, limit);
                assert!(nearest.len() <= limit && nearest.iter().all(|n| n.similarity >= at_least));
                assert!(nearest.is_sorted_by(|a, b| a.similarity >= b.similarity));
                let exact = scan(vectors, query).into_iter().take(limit);
                for neighbour in exact.take_while(|neighbour| neighbour.similarity >= at_least) {
                    found += usize::from(nearest.contains(&neighbour));
                    wanted += 1;
                }
            }
            assert!(wanted > 100 && found * 100 >= wanted * 99, "{at_least}: {found} of {wanted}");
        }
    }
}

#[test]
fn the_order_of_adding_changes_nothing() {
    let mut vectors = clusters(1000, |_| 1.0);
    vectors.extend((1000..1020).map(|key| (key, vectors[0].1.clone())).collect::<Vec<_>>());
    let in_order = filled(&vectors);
    fastrand::Rng::with_seed(2).shuffle(&mut vectors);
    let by_threads = Neighbours::default();
    std::thread::scope(|scope| {
        for part in vectors.chunks(300) {
            scope.spawn(|| by_threads.add(part).unwrap());
        }
    });
    for (_, query) in &vectors[..200] {
        let nearest = in_order.nearest(query, -1.0, 5);
        assert_eq!(nearest.len(), 5);
        assert_eq!(by_threads.nearest(query, -1.0, 5), nearest);
    }
}

#[test]
fn a_key_keeps_its_first_vector() {
    let [east, north, up] = [&[1.0, 0.0][..], &[0.0, 1.0], &[1.0]].map(|v| Vector::new(v).unwrap());
    assert_eq!(Neighbours::default().nearest(&east, -1.0, 1), []);
    let neighbours = filled(&[(7, east.clone()), (7, north.clone())]);
    assert_eq!((neighbours.len(), neighbours.get(7)), (1, Some(east.clone())));
    assert_eq!(neighbours.similarity(7, &north), Some(0.0));
    assert_eq!(neighbours.similarity(8, &north), None);
    assert_eq!(neighbours.nearest(&east, 1.0, 9), [Neighbour { key: 7, similarity: 1.0 }]);
    assert_eq!(neighbours.nearest(&east, -1.0, 0), []);

    assert_eq!(neighbours.nearest(&up, -1.0, 1), []);
    assert_eq!(neighbours.add(&[(8, up)]), Err(VectorError::Mismatch { expected: 2, found: 1 }));
}
