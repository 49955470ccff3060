; A short region is not worth skipping.
; changes: merge-blocks
  s_cbranch_execz bb2
bb1:
  v_mov_b32_e32 v0, 0
bb2:
  v_mov_b32_e32 v1, 0

; A region that reads a lane must be skipped.
; keeps: merge-blocks
  s_cbranch_execz bb2
bb1:
  v_readfirstlane_b32 s0, v0
bb2:
  v_mov_b32_e32 v1, 0

; Jumps go through empty blocks, and the branch is turned to fall through.
; changes: merge-blocks
  s_cbranch_scc1 bb2
bb1:
  s_branch bb3
bb2:
  s_mov_b32 s0, 0
bb3:
  s_mov_b32 s1, 0

; A latch goes in front of its loop.
; passes: place-branches
bb1:
  s_cmp_eq_u32 s0, 0
  s_cbranch_scc1 bb3
bb2:
  s_mov_b32 s0, s1
  s_branch bb1

; Writes that nothing reads.
; changes: remove-exec-writes
  s_mov_b32 exec_lo, s0
  s_mov_b32 exec_lo, s1
  v_mov_b32_e32 v0, 0
  s_mov_b32 exec_lo, s2

; A compare whose mask dies in exec.
; changes: fuse-compares
  v_cmp_lt_i32_e64 s0, v0, v1
  s_and_saveexec_b32 s1, s0 ; kill
  v_cmp_lt_i32_e64 s0, v0, v1
  s_and_saveexec_b32 s2, s0
  v_mov_b32_e32 v0, 0

; A latch's copy goes above the exit test.
; passes: lift-edge-copies merge-blocks
; changes: lift-edge-copies
  s_mov_b32 s0, 0
bb1:
  s_cmp_eq_u32 s0, 0
  s_cbranch_scc1 bb3
bb2:
  s_mov_b32 s0, s1
  s_branch bb1
bb3:
  s_mov_b32 s0, 1
  s_mov_b32 s2, s0

; Not if the exit reads the old value.
; keeps: lift-edge-copies
bb1:
  s_cmp_eq_u32 s0, 0
  s_cbranch_scc1 bb3
bb2:
  s_mov_b32 s0, s1
  s_branch bb1
bb3:
  s_mov_b32 s2, s0
