//! Allocates random functions under random caps, with the symbolic checker on. `PROPTEST_CASES` sets
//! how many.

mod generator;

use generator::Generator;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use wavec_mir::Function;
use wavec_regalloc::{Options, allocate};
use wavec_target::Subtarget;

fn generate(seed: u64) -> Function {
    let (cpu, features) =
        [("gfx1100", ""), ("gfx1200", "+wavefrontsize64"), ("gfx942", ""), ("gfx900", "")]
            [seed as usize % 4];
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    Generator::generate(rng, Subtarget::new(cpu, features).unwrap())
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(16, |cases| cases.parse().unwrap());
    ProptestConfig { cases, failure_persistence: None, max_shrink_iters: 0, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_source_reads_its_value(
        seed: u64,
        max_vgprs in proptest::option::weighted(0.8, 4u32..64),
        max_sgprs in proptest::option::weighted(0.8, 4u32..64),
        stress in proptest::bool::weighted(0.2),
    ) {
        let mut function = generate(seed);
        prop_assert_eq!(function.verify(), Ok(()));
        let options = Options { max_vgprs, max_sgprs, stress, verify: true, find_peaks: true };
        let result = allocate(&mut function, None, &options);
        prop_assert!(result.is_ok(), "{:?} in\n{}", result, generate(seed));
    }

    #[test]
    fn the_text_form_round_trips(seed: u64) {
        let text = generate(seed).to_string();
        prop_assert_eq!(Function::parse(&text).unwrap()[0].to_string(), text);
    }
}
