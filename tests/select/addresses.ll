; Offsets, scalar bases, and merged accesses.

; has: offset:-4096
; lacks: v_add
define i32 @offset(ptr addrspace(1) %a) {
  %p = getelementptr i8, ptr addrspace(1) %a, i64 -4096
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; has: offset:8
; has: v_add_co_u32
define i32 @offset_too_large(ptr addrspace(1) %a) {
  %p = getelementptr i8, ptr addrspace(1) %a, i64 8200
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; has: offset:12
define i32 @offset_through_an_extension(ptr addrspace(1) %a, i32 %b) {
  %i = add nsw i32 %b, 3
  %p = getelementptr i32, ptr addrspace(1) %a, i32 %i
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; lacks: offset
define i32 @offset_not_through_a_sum_that_may_wrap(ptr addrspace(1) %a, i32 %b) {
  %i = add i32 %b, 3
  %p = getelementptr i32, ptr addrspace(1) %a, i32 %i
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; has: offset:8
define i32 @flat_offset(ptr %a) {
  %p = getelementptr inbounds i8, ptr %a, i64 8
  %r = load i32, ptr %p
  ret i32 %r
}

; lacks: offset
define i32 @flat_offset_not_from_outside_the_object(ptr %a) {
  %p = getelementptr i8, ptr %a, i64 8
  %r = load i32, ptr %p
  ret i32 %r
}

; has: v0, s[0:1]
define i32 @scalar_base(ptr addrspace(1) inreg %a, i32 %b) {
  %i = zext i32 %b to i64
  %p = getelementptr i8, ptr addrspace(1) %a, i64 %i
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; has: , off
define i32 @scalar_base_not_with_a_signed_offset(ptr addrspace(1) inreg %a, i32 %b) {
  %p = getelementptr i8, ptr addrspace(1) %a, i32 %b
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; has: s_load_b32
define i32 @scalar_load(ptr addrspace(4) inreg %a) {
  %r = load i32, ptr addrspace(4) %a
  ret i32 %r
}

; lacks: s_load
define i32 @scalar_load_not_of_memory_that_may_be_written(ptr addrspace(1) inreg %a) {
  %r = load i32, ptr addrspace(1) %a
  ret i32 %r
}

; has: s_add_u32
define i32 @scalar_offset_not_unaligned(ptr addrspace(4) inreg %a) {
  %p = getelementptr i8, ptr addrspace(4) %a, i64 2
  %r = load i32, ptr addrspace(4) %p, align 4
  ret i32 %r
}

; once: global_load
; has: global_load_b64
define i32 @loads_merge(ptr addrspace(1) %a) {
  %p = getelementptr i32, ptr addrspace(1) %a, i64 1
  %x = load i32, ptr addrspace(1) %a
  %y = load i32, ptr addrspace(1) %p
  %r = add i32 %x, %y
  ret i32 %r
}

; lacks: global_load_b64
define i32 @loads_not_across_a_store(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %p = getelementptr i32, ptr addrspace(1) %a, i64 1
  %x = load i32, ptr addrspace(1) %a
  store i32 0, ptr addrspace(1) %b
  %y = load i32, ptr addrspace(1) %p
  %r = add i32 %x, %y
  ret i32 %r
}

; once: global_store
; has: global_store_b32
define void @stores_merge(ptr addrspace(1) %a, i16 %b, i16 %c) {
  %p = getelementptr i16, ptr addrspace(1) %a, i64 1
  store i16 %b, ptr addrspace(1) %a
  store i16 %c, ptr addrspace(1) %p
  ret void
}

; lacks: global_store_b32
define void @stores_not_when_volatile(ptr addrspace(1) %a, i16 %b, i16 %c) {
  %p = getelementptr i16, ptr addrspace(1) %a, i64 1
  store volatile i16 %b, ptr addrspace(1) %a
  store i16 %c, ptr addrspace(1) %p
  ret void
}

; has: global_load_i8
; lacks: v_bfe
define i32 @signed_load(ptr addrspace(1) %a) {
  %x = load i8, ptr addrspace(1) %a
  %r = sext i8 %x to i32
  ret i32 %r
}

; has: global_load_u8
define i32 @signed_load_not_with_an_unsigned_use(ptr addrspace(1) %a) {
  %x = load i8, ptr addrspace(1) %a
  %s = sext i8 %x to i32
  %u = zext i8 %x to i32
  %r = add i32 %s, %u
  ret i32 %r
}

; has: global_load_d16_hi_b16
; lacks: v_lshl_or
define <2 x half> @load_into_a_high_half(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %x = load half, ptr addrspace(1) %a
  %y = load half, ptr addrspace(1) %b
  %low = insertelement <2 x half> poison, half %x, i32 0
  %r = insertelement <2 x half> %low, half %y, i32 1
  ret <2 x half> %r
}

; lacks: d16_hi
define <2 x half> @not_before_the_low_half_exists(ptr addrspace(1) %a) {
  %y = load half, ptr addrspace(1) %a
  %x = fmul half %y, %y
  %low = insertelement <2 x half> poison, half %x, i32 0
  %r = insertelement <2 x half> %low, half %y, i32 1
  ret <2 x half> %r
}

; once: ds_load
; has: ds_load_2addr_b32
define i32 @lds_loads_pair(ptr addrspace(3) %a) {
  %p = getelementptr i32, ptr addrspace(3) %a, i32 9
  %x = load i32, ptr addrspace(3) %a
  %y = load i32, ptr addrspace(3) %p
  %r = add i32 %x, %y
  ret i32 %r
}

; lacks: 2addr
define i32 @lds_loads_not_across_a_fence(ptr addrspace(3) %a) {
  %p = getelementptr i32, ptr addrspace(3) %a, i32 9
  %x = load i32, ptr addrspace(3) %a
  fence syncscope("workgroup") acquire
  %y = load i32, ptr addrspace(3) %p
  %r = add i32 %x, %y
  ret i32 %r
}

; has: global_load_b64
; lacks: v_mad_i64
define amdgpu_kernel void @neighbours_without_a_carry(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %out, i32 %row) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %start = shl i32 %row, 11
  %column = shl i32 %lane, 1
  %i = add i32 %start, %column
  %j = add i32 %i, 1
  %p = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  %q = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %j
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %r = xor i32 %x, %y
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; The second index may wrap, and then is no neighbour of the first.
; lacks: global_load_b64
define amdgpu_kernel void @neighbours_that_may_wrap(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %out, i32 %start) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %i = add i32 %start, %lane
  %j = add i32 %i, 1
  %p = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  %q = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %j
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %r = xor i32 %x, %y
  store i32 %r, ptr addrspace(1) %out
  ret void
}
