//! Symbolic checks of the allocator's work. They share no logic with it, not even liveness.

mod assignment;
mod copy;
mod state;

pub use assignment::check_assignment;
pub use copy::check_copy;

#[cfg(test)]
mod tests {
    use wavec_mir::{Function, Liveness};
    use wavec_target::PhysReg;

    use super::*;
    use crate::lower::{Move, Scratch};

    /// Checks a function whose registers are already written in, with the moves of `edge` (a
    /// `p_parallelcopy`, if any) before the last instruction of its first block.
    fn check(body: &str, edge: &str) -> Result<(), String> {
        let mut function =
            Function::parse(&format!("kernel \"k\" gfx1100\n{body}")).unwrap().remove(0);
        Liveness::new(&mut function);
        let copy =
            Function::parse(&format!("kernel \"k\" gfx1100\nbb0:\n{edge}")).unwrap().remove(0);
        let shuffles = copy.blocks[0].insts.iter().map(|copy| crate::copy::Shuffle {
            point: crate::edit::Point::end_of(&function, wavec_mir::BlockId(0), true),
            moves: copy.defs.iter().copied().zip(copy.srcs.iter().copied()).collect(),
        });
        check_assignment(&function, &shuffles.collect::<Vec<_>>(), &[], 8)
            .map_err(|error| error.message)
    }

    fn assert_caught(right: &str, correct: &str, faulty: &str) {
        assert_eq!(check(right, ""), Ok(()));
        assert!(right.contains(correct));
        assert!(check(&right.replace(correct, faulty), "").is_err(), "{faulty} was not caught");
    }

    #[test]
    fn a_dropped_copy_is_caught() {
        let body = "bb0: edges(-> bb1)
            %0:v1@v0 = p_startpgm
            p_branch
            bb1: edges(bb0 bb1 -> bb1)
            %1:v1@v1 = p_phi %0, %1
            p_sched_barrier %1@v1
            p_branch";
        assert_eq!(check(body, "%0:v1@v1 = p_parallelcopy %0@v0"), Ok(()));
        assert!(check(body, "").unwrap_err().contains("v1 does not hold"));
    }

    #[test]
    fn a_value_from_the_last_iteration_is_caught() {
        let body = "bb0: edges(-> bb1)
            %0:v1@v0 = p_startpgm
            p_branch
            bb1: edges(bb0 bb1 -> bb1)
            %1:v1@v0 = p_phi %0, %2
            %2:v1@v0 = v_not_b32 %1@v0
            p_branch";
        assert_caught(body, "%2:v1@v0", "%2:v1@v1");
    }

    #[test]
    fn a_wrong_or_overwritten_half_is_caught() {
        let body = "bb0:
            %0:v2b@v0.b2~ = p_startpgm
            %1:v2b@v0~ = v_add_f16 %0@v0.b2, 0x0
            p_sched_barrier %1@v0, %0@v0.b2";
        assert_caught(body, "%1@v0,", "%1@v0.b2,");
        assert_caught(body, "%1:v2b@v0~", "%1:v2b@v0");
    }

    #[test]
    fn a_linear_vgpr_over_an_ordinary_one_is_caught() {
        let body = "bb0:
            %0:v1@v7 = p_startpgm
            %1:lv1@v0 = p_start_linear_vgpr
            p_sched_barrier %0@v7, %1@v0";
        assert_caught(body, "v7", "v8");
    }

    #[test]
    fn a_reused_slot_is_caught() {
        let body = "bb0:
            %0:v1@v0 %1:v1@v1 = p_startpgm
            p_spill %0@v0 imm=2 offset=0
            p_spill %1@v1 imm=2 offset=1
            %0:v1@v1 = p_reload imm=2 offset=0
            p_sched_barrier %0@v1";
        assert_caught(body, "offset=1", "offset=0");
    }

    #[test]
    fn a_slot_from_the_last_iteration_is_caught() {
        let body = "bb0: edges(-> bb1)
            %0:v1@v0 = p_startpgm
            p_spill %0@v0 imm=2 offset=0
            p_branch
            bb1: edges(bb0 bb1 -> bb1)
            %1:v1@v0 = p_phi %0, %2
            p_sched_barrier %1@v0
            %1:v1@v1 = p_reload imm=2 offset=0
            %2:v1@v0 = v_not_b32 %1@v1
            p_spill %2@v0 imm=2 offset=0
            p_branch";
        assert_caught(body, "p_spill %2@v0 imm=2 offset=0", "p_spill %2@v0 imm=2 offset=1");
    }

    #[test]
    fn a_call_and_a_write_of_scc_are_seen_to_clobber() {
        assert_caught("bb0:\n%0:v1@v40 = p_startpgm\np_call\np_sched_barrier %0@v40", "v40", "v39");
        assert_caught(
            "bb0:\n%0:s1!scc = p_startpgm\ns_nop\np_sched_barrier %0!scc",
            "s_nop",
            "s_cmp_eq_u32",
        );
    }

    #[test]
    fn a_swap_made_of_two_moves_is_caught() {
        let swap = [(0, 1), (1, 0)].map(|(to, from)| Move {
            to: PhysReg::vgpr(to),
            source: wavec_mir::Operand::from_reg(PhysReg::vgpr(from), 4),
            owns_dword: false,
            all_lanes: false,
        });
        let run = |code: &str| {
            let function =
                Function::parse(&format!("kernel \"k\" gfx1100\nbb0:\n{code}")).unwrap().remove(0);
            check_copy(
                &swap,
                &function.blocks[0].insts,
                Scratch {
                    accumulator: PhysReg::NULL,
                    sgpr: PhysReg::sgpr(0),
                    vgpr: PhysReg::vgpr(9),
                },
            )
        };
        assert!(run("v0:4 v1:4 = v_swap_b32 v1:4, v0:4").is_ok());
        assert!(run("v0:4 = v_mov_b32 v1:4\nv1:4 = v_mov_b32 v0:4").is_err());
    }
}
