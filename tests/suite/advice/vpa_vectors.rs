//! The recommender against figures that the VPA's own code gave. See `tests/data/README.md`.

use kubectl_rightsize::model::advice::Bounds;
use kubectl_rightsize::model::resource::{Amount, PerResource, Resource};
use kubectl_rightsize::sizing::strategy::recommender::{PodState, Recommender};
use serde::Deserialize;

#[derive(Deserialize)]
struct Vectors {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    start: i64,
    step: i64,
    containers: usize,
    pods: Vec<Pod>,
    expected: PerResource<Bounds>,
}

#[derive(Deserialize)]
struct Pod {
    offset: i64,
    cpu: Vec<Option<Amount>>,
    memory: Vec<Option<Amount>>,
    #[serde(default)]
    ooms: Vec<Oom>,
}

#[derive(Deserialize)]
struct Oom {
    t: i64,
    memory: Amount,
    seen: Option<i64>,
}

enum Event<'a> {
    Sample(Option<Amount>, Option<Amount>),
    Oom(&'a Oom),
}

#[test]
fn every_vector_gives_the_recommenders_bounds() {
    let vectors: Vectors =
        serde_json::from_slice(&std::fs::read("tests/data/vpa-vectors.json").unwrap()).unwrap();
    assert_eq!(vectors.cases.len(), 40);
    for case in vectors.cases {
        let mut events = Vec::new();
        for (index, pod) in case.pods.iter().enumerate() {
            let samples = (pod.offset..).zip(pod.cpu.iter().zip(&pod.memory));
            events.extend(samples.map(|(step, (cpu, memory))| {
                (case.start + step * case.step, index, Event::Sample(*cpu, *memory))
            }));
            events.extend(pod.ooms.iter().map(|oom| (oom.seen.unwrap_or(oom.t), index, Event::Oom(oom))));
        }
        events.sort_by_key(|(time, index, event)| (*time, matches!(event, Event::Oom(_)), *index));

        let (mut recommender, mut pods) =
            (Recommender::default(), vec![PodState::default(); case.pods.len()]);
        for (time, index, event) in events {
            match event {
                Event::Sample(cpu, memory) => {
                    cpu.into_iter().for_each(|millicores| recommender.add_cpu(time, millicores));
                    memory
                        .into_iter()
                        .for_each(|bytes| recommender.add_memory(&mut pods[index], time, bytes));
                }
                Event::Oom(oom) => recommender.add_oom(&mut pods[index], oom.t, oom.memory),
            }
        }
        for resource in Resource::BOTH {
            assert_eq!(
                recommender.bounds(resource, case.containers, 1.0),
                case.expected[resource],
                "{} {resource}",
                case.name
            );
        }
    }
}
