; launch: 1
; out: i32 5 2 7 4
; in: i32 1 2 3 4
; in: i8 10
; in: i32 5 6 7 8
define amdgpu_kernel void @masked_load(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load <4 x i32>, ptr addrspace(1) %pc, align 1
  %r = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %pa, <4 x i1> %b, <4 x i32> %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 1 2 7 8
; in: i32 1 2
; in: i8 3
; in: i32 5 6 7 8
define amdgpu_kernel void @masked_load_stays_in_bounds(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load <4 x i32>, ptr addrspace(1) %pc, align 1
  %r = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) %pa, i32 4, <4 x i1> %b, <4 x i32> %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0 2 0 4
; in: i32 1 2 3 4
; in: i8 10
define amdgpu_kernel void @masked_store(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  call void @llvm.masked.store.v4i32.p1(<4 x i32> %a, ptr addrspace(1) align 4 %out, <4 x i1> %b)
  ret void
}

; launch: 1
; out: i32 5 3 7 1
; in: i32 1 2 3 4
; in: i8 10
; in: i32 5 6 7 8
define amdgpu_kernel void @gather(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load <4 x i32>, ptr addrspace(1) %pc, align 1
  %p = getelementptr i32, ptr addrspace(1) %pa, <4 x i32> <i32 99, i32 2, i32 99, i32 0>
  %r = call <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)> align 4 %p, <4 x i1> %b, <4 x i32> %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0 4
; in: i32 1 2 3 4
; in: i8 10
define amdgpu_kernel void @scatter_in_order(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %p = getelementptr i32, ptr addrspace(1) %out, <4 x i32> <i32 0, i32 1, i32 0, i32 1>
  call void @llvm.masked.scatter.v4i32.v4p1(<4 x i32> %a, <4 x ptr addrspace(1)> align 4 %p, <4 x i1> %b)
  ret void
}

; launch: 1
; out: i32 5 1 7 2
; in: i32 1 2 3 4
; in: i8 10
; in: i32 5 6 7 8
define amdgpu_kernel void @expanding_load(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load <4 x i32>, ptr addrspace(1) %pc, align 1
  %r = call <4 x i32> @llvm.masked.expandload.v4i32(ptr addrspace(1) %pa, <4 x i1> %b, <4 x i32> %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 2 4 0
; in: i32 1 2 3 4
; in: i8 10
define amdgpu_kernel void @compressing_store(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %a, ptr addrspace(1) %out, <4 x i1> %b)
  ret void
}

; launch: 1
; out: i32 7 7 7 0
; in: i64 3
define amdgpu_kernel void @pattern(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load i64, ptr addrspace(1) %pa, align 1
  call void @llvm.experimental.memset.pattern.p1.i32.i64(ptr addrspace(1) %out, i32 7, i64 %a, i1 false)
  ret void
}

; launch: 1
; out: i32 0
; in: i64 0
define amdgpu_kernel void @empty_pattern(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load i64, ptr addrspace(1) %pa, align 1
  call void @llvm.experimental.memset.pattern.p1.i32.i64(ptr addrspace(1) %out, i32 7, i64 %a, i1 false)
  ret void
}

; launch: 1
; out: i32 2 4 7 8
; in: i32 1 2 3 4
; in: i8 10
; in: i32 5 6 7 8
define amdgpu_kernel void @compress(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load <4 x i32>, ptr addrspace(1) %pc, align 1
  %r = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %a, <4 x i1> %b, <4 x i32> %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 4 3 2 1
; in: i32 1 2 3 4
define amdgpu_kernel void @reverse(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %r = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %a)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0 1 2 3
define amdgpu_kernel void @steps(ptr addrspace(1) %out) {
  %r = call <4 x i32> @llvm.stepvector.v4i32()
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 3 4
; in: i32 1 2 3 4
define amdgpu_kernel void @extract(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %r = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %a, i64 2)
  store <2 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 1 2 8 9
; in: i32 1 2 3 4
; in: i32 8 9
define amdgpu_kernel void @insert(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <2 x i32>, ptr addrspace(1) %pb, align 1
  %r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %a, <2 x i32> %b, i64 2)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 4 5 6 7
; in: i32 1 2 3 4
; in: i32 5 6 7 8
define amdgpu_kernel void @splice(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i32>, ptr addrspace(1) %pb, align 1
  %r = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 -1)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 1 5 2 6 3 7 4 8
; in: i32 1 2 3 4
; in: i32 5 6 7 8
define amdgpu_kernel void @interleave(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i32>, ptr addrspace(1) %pb, align 1
  %r = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %a, <4 x i32> %b)
  store <8 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 1 3 2 4
; in: i32 1 2 3 4
define amdgpu_kernel void @deinterleave(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %r = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2.v4i32(<4 x i32> %a)
  store { <2 x i32>, <2 x i32> } %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 40
; in: i32 10 20
; in: i32 1 2 3 4
define amdgpu_kernel void @partial_sum(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <2 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i32>, ptr addrspace(1) %pb, align 1
  %s = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> %a, <4 x i32> %b)
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %s)
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 1
; in: i8 10
define amdgpu_kernel void @clear_lanes(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <4 x i1>, ptr addrspace(1) %pa, align 1
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %a, i1 false)
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 4
; in: i8 0
define amdgpu_kernel void @all_lanes_clear(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <4 x i1>, ptr addrspace(1) %pa, align 1
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %a, i1 false)
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 1
; in: i32 -2
define amdgpu_kernel void @lane_mask_does_not_wrap(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load i32, ptr addrspace(1) %pa, align 1
  %r = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %a, i32 -1)
  store <4 x i1> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0 2 0 0
; in: i32 1 2 3 4
; in: i8 10
; in: i32 3
define amdgpu_kernel void @merge(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load i32, ptr addrspace(1) %pc, align 1
  %r = call <4 x i32> @llvm.vp.merge.v4i32(<4 x i1> %b, <4 x i32> %a, <4 x i32> zeroinitializer, i32 %c)
  store <4 x i32> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 4
; in: i32 0 3 0 0
; in: i8 10
; in: i32 3
define amdgpu_kernel void @predicated_division(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load i32, ptr addrspace(1) %pc, align 1
  %q = call <4 x i32> @llvm.vp.sdiv.v4i32(<4 x i32> splat (i32 13), <4 x i32> %a, <4 x i1> %b, i32 %c)
  %r = extractelement <4 x i32> %q, i32 1
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 102
; in: i32 1 2 3 4
; in: i8 10
; in: i32 3
define amdgpu_kernel void @predicated_sum(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load i32, ptr addrspace(1) %pc, align 1
  %r = call i32 @llvm.vp.reduce.add.v4i32(i32 100, <4 x i32> %a, <4 x i1> %b, i32 %c)
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0 2 0 0
; in: i32 1 2 3 4
; in: i8 10
; in: i32 3
define amdgpu_kernel void @predicated_store(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %a = load <4 x i32>, ptr addrspace(1) %pa, align 1
  %b = load <4 x i1>, ptr addrspace(1) %pb, align 1
  %c = load i32, ptr addrspace(1) %pc, align 1
  call void @llvm.vp.store.v4i32.p1(<4 x i32> %a, ptr addrspace(1) align 4 %out, <4 x i1> %b, i32 %c)
  ret void
}
