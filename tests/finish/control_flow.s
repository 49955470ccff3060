== gfx1100 merge-blocks: a short region is not worth skipping
- s_cbranch_execz bb2
- bb1:
  v_mov_b32_e32 v0, 0
- bb2:
  v_mov_b32_e32 v1, 0

== gfx1100 merge-blocks: a region that reads a lane must be skipped
  s_cbranch_execz bb2
 bb1:
  v_readfirstlane_b32 s0, v0
 bb2:
  v_mov_b32_e32 v1, 0

== gfx1100 merge-blocks: jumps go through empty blocks, and the branch is turned to fall through
- s_cbranch_scc1 bb2
- bb1:
- s_branch bb3
- bb2:
+ s_cbranch_scc0 bb2
+ bb1:
  s_mov_b32 s0, 0
- bb3:
+ bb2:
  s_mov_b32 s1, 0

== gfx1100: a latch goes in front of its loop
+ s_branch bb2
+ bb1:
+ s_mov_b32 s0, s1
+ bb2:
- bb1:
  s_cmp_eq_u32 s0, 0
- s_cbranch_scc1 bb3
+ s_cbranch_scc0 bb1
- bb2:
- s_mov_b32 s0, s1
- s_branch bb1

== gfx1100 remove-exec-writes: writes that nothing reads
- s_mov_b32 exec_lo, s0
  s_mov_b32 exec_lo, s1
  v_mov_b32_e32 v0, 0
- s_mov_b32 exec_lo, s2

== gfx1100 fuse-compares: a compare whose mask dies in exec
- v_cmp_lt_i32_e64 s0, v0, v1
- s_and_saveexec_b32 s1, s0 ; kill
+ s_mov_b32 s1, exec_lo
+ v_cmpx_lt_i32_e64 v0, v1
  v_cmp_lt_i32_e64 s0, v0, v1
  s_and_saveexec_b32 s2, s0
  v_mov_b32_e32 v0, 0

== gfx1100 lift-edge-copies merge-blocks: a latch's copy goes above the exit test
  s_mov_b32 s0, 0
 bb1:
  s_cmp_eq_u32 s0, 0
+ s_mov_b32 s0, s1
+ s_cbranch_scc0 bb1
+ bb2:
- s_cbranch_scc1 bb3
- bb2:
- s_mov_b32 s0, s1
- s_branch bb1
- bb3:
  s_mov_b32 s0, 1
  s_mov_b32 s2, s0

== gfx1100 lift-edge-copies: not if the exit reads the old value
+ s_branch bb2
+ bb1:
+ s_mov_b32 s0, s1
+ bb2:
- bb1:
  s_cmp_eq_u32 s0, 0
- s_cbranch_scc1 bb3
+ s_cbranch_scc0 bb1
- bb2:
- s_mov_b32 s0, s1
- s_branch bb1
 bb3:
  s_mov_b32 s2, s0
