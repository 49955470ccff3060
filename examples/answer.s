; Each work-item writes 42 plus its id. For gfx1100:
;   wavec-mc -mcpu=gfx1100 -filetype=hsaco examples/answer.s -o answer.hsaco
	.text
	.globl	answer
	.p2align	8
	.type	answer,@function
answer:
	s_load_b64 s[0:1], s[0:1], 0
	v_add_nc_u32 v1, 42, v0
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	global_store_b32 v0, v1, s[0:1]
	s_endpgm
	.size	answer, . - answer

; The instruction prefetcher reads past the end of the code.
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000

	.rodata
	.p2align	6
	.amdhsa_kernel answer
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		; gfx1100 needs 16 initial SGPRs, and the work-group id is one of them.
		.amdhsa_user_sgpr_count 15
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr 16
	.end_amdhsa_kernel

	.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx1100
amdhsa.kernels:
  - .name: answer
    .symbol: answer.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 1024
    .wavefront_size: 32
    .sgpr_count: 16
    .vgpr_count: 2
...
	.end_amdgpu_metadata
