; The passes for what a front end writes.

; changes: inline
; once: call i32
; lacks: call i32 @
define internal i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}
define internal i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
define i32 @function_as_argument(i32 %x) {
  %r = call i32 @apply(ptr @twice, i32 %x)
  ret i32 %r
}

; changes: promote
; has: load i32, ptr addrspace(1) %p
define amdgpu_kernel void @pointer_in_a_copied_struct(ptr addrspace(1) %p) {
  %a = alloca { i32, ptr }, addrspace(5)
  %b = alloca { i32, ptr }, addrspace(5)
  %field = getelementptr i8, ptr addrspace(5) %a, i32 8
  store ptr addrspace(1) %p, ptr addrspace(5) %field
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %b, ptr addrspace(5) %a, i64 16, i1 false)
  %copied = getelementptr i8, ptr addrspace(5) %b, i32 8
  %flat = load ptr, ptr addrspace(5) %copied
  %r = load i32, ptr %flat
  store volatile i32 %r, ptr %flat
  ret void
}

; changes: split-aggregates
; has: phi float
define float @struct_in_a_loop({ i32, float } %start) {
entry: br label %loop
loop: %state = phi { i32, float } [ %start, %entry ], [ %next, %loop ]
  %count = extractvalue { i32, float } %state, 0
  %less = add i32 %count, -1
  %next = insertvalue { i32, float } %state, i32 %less, 0
  %more = icmp ne i32 %less, 0
  br i1 %more, label %loop, label %done
done: %r = extractvalue { i32, float } %next, 1
  ret float %r
}

; passes: promote
; changes: number-values-early
; has: ret i32 %x
define i32 @widened_and_back(i32 %x) {
  %v = alloca i64, addrspace(5)
  %wide = sext i32 %x to i64
  store i64 %wide, ptr addrspace(5) %v
  %loaded = load i64, ptr addrspace(5) %v
  %r = trunc i64 %loaded to i32
  ret i32 %r
}

; passes: promote
; changes: hoist-loads
; once: = load
define i32 @load_in_both_arms(i1 %c, ptr addrspace(1) %p) {
entry: %v = alloca i32, addrspace(5)
  br i1 %c, label %yes, label %no
yes: %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(5) %v
  br label %join
no: %b = load i32, ptr addrspace(1) %p
  %negated = sub i32 0, %b
  store i32 %negated, ptr addrspace(5) %v
  br label %join
join: %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; changes: sink-accesses
; once: = load
; once: store
define void @copy_from_either(i1 %c, ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %to) {
entry: br i1 %c, label %yes, label %no
yes: %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %to
  br label %join
no: %b = load i32, ptr addrspace(1) %q
  store i32 %b, ptr addrspace(1) %to
  br label %join
join: ret void
}

; changes: thread-jumps
; lacks: phi i1
; lacks: alloca
define i32 @decided_by_an_edge(i1 %c, i32 %x, ptr addrspace(1) %p) {
entry: br i1 %c, label %test, label %join
test: %y = load i32, ptr addrspace(1) %p
  %positive = icmp sgt i32 %y, 0
  br label %join
join: %holds = phi i1 [ false, %entry ], [ %positive, %test ]
  %value = phi i32 [ %x, %entry ], [ %y, %test ]
  br i1 %holds, label %then, label %done
then: store i32 %value, ptr addrspace(1) %p
  br label %done
done: ret i32 %value
}

; Outside the loop, the lane that has the lock would wait for those that wait for the lock.
; keeps: thread-jumps
define void @lock_freed_inside_the_loop(ptr addrspace(1) %lock) {
entry: br label %loop
loop: %old = atomicrmw xchg ptr addrspace(1) %lock, i32 1 acquire
  %has = icmp eq i32 %old, 0
  br i1 %has, label %critical, label %latch
critical: store atomic i32 0, ptr addrspace(1) %lock release, align 4
  br label %latch
latch: %is_done = phi i1 [ true, %critical ], [ false, %loop ]
  br i1 %is_done, label %done, label %loop
done: ret void
}

; changes: if-convert
; once: br i1
define void @two_tests(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry: %a = icmp sgt i32 %x, 0
  br i1 %a, label %second, label %done
second: %b = icmp slt i32 %x, %y
  br i1 %b, label %then, label %done
then: store i32 %x, ptr addrspace(1) %p
  br label %done
done: ret void
}

; passes: unroll
; changes: number-values-unrolled
; once: = load
define i32 @same_load_in_each_trip(ptr addrspace(1) %p) {
entry: br label %loop
loop: %distance = phi i32 [ 4, %entry ], [ %half, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr addrspace(1) %p
  %next = add i32 %sum, %x
  %half = ashr i32 %distance, 1
  %more = icmp sgt i32 %half, 0
  br i1 %more, label %loop, label %done
done: ret i32 %next
}

; passes: promote-arrays
; changes: thread-jumps-late
; once: br i1
define void @flag_in_a_variable(i1 %c, ptr addrspace(1) %p) {
entry: %flag = alloca i8, addrspace(5)
  store i8 0, ptr addrspace(5) %flag
  br i1 %c, label %set, label %join
set: store i8 1, ptr addrspace(5) %flag
  store i32 1, ptr addrspace(1) %p
  br label %join
join: %byte = load i8, ptr addrspace(5) %flag
  %holds = trunc i8 %byte to i1
  br i1 %holds, label %then, label %done
then: store i8 2, ptr addrspace(1) %p
  br label %done
done: ret void
}

; passes: promote-arrays
; changes: if-convert-late
; has: select
define i32 @choice_in_a_variable(i1 %c, i32 %x) {
entry: %v = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %v
  br i1 %c, label %set, label %join
set: store i32 %x, ptr addrspace(5) %v
  br label %join
join: %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; A pragma is on the branch that rotation removes.
; passes: rotate
; changes: unroll
; 3: store
; lacks: br i1
define void @unrolled_wholly_by_pragma(ptr addrspace(1) %p) {
entry: br label %head
head: %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 3
  br i1 %more, label %body, label %done
body: store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  br label %head, !llvm.loop !{!{!"llvm.loop.unroll.count", i32 4}}
done: ret void
}

; passes: rotate
; keeps: unroll
define void @kept_by_pragma(ptr addrspace(1) %p) {
entry: br label %head
head: %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 3
  br i1 %more, label %body, label %done
body: store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  br label %head, !llvm.loop !{!{!"llvm.loop.unroll.disable"}}
done: ret void
}

; changes: unroll
; 2: store
; has: br i1
define void @unrolled_by_the_count_of_a_pragma(ptr addrspace(1) %p) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 8
  br i1 %more, label %loop, label %done, !llvm.loop !{!{!"llvm.loop.unroll.count", i32 2}}
done: ret void
}

; changes: unswitch
; 2: = load
define amdgpu_kernel void @choice_that_never_changes(i1 %c, i32 %n, ptr addrspace(1) %p) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %arm, label %latch
arm: %divided = sdiv i32 %i, %n
  br label %latch
latch: %index = phi i32 [ %i, %loop ], [ %divided, %arm ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %index
  %x = load i32, ptr addrspace(1) %at
  %next = add i32 %i, %x
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done: store i32 %next, ptr addrspace(1) %p
  ret void
}

; changes: overlap-trips
; 5: = load
define amdgpu_kernel void @sum(i32 %n, ptr addrspace(1) %p) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %x = load i32, ptr addrspace(1) %at
  %total = add i32 %sum, %x
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done: store i32 %total, ptr addrspace(1) %p
  ret void
}

; processors: gfx942
; changes: pair-floats
; once: fmul <2 x float>
; once: fadd <2 x float>
define <2 x float> @neighbours(<2 x float> %v, float %scale) {
  %a = extractelement <2 x float> %v, i32 0
  %a.scaled = fmul float %a, %scale
  %a.sum = fadd float %a.scaled, %a
  %b = extractelement <2 x float> %v, i32 1
  %b.scaled = fmul float %b, %scale
  %b.sum = fadd float %b.scaled, %b
  %low = insertelement <2 x float> poison, float %a.sum, i32 0
  %r = insertelement <2 x float> %low, float %b.sum, i32 1
  ret <2 x float> %r
}

; Each product fuses with its own sum.
; processors: gfx942
; keeps: pair-floats
define float @dot_product(<2 x float> %v, float %scale, float %sum) {
  %a = extractelement <2 x float> %v, i32 0
  %b = extractelement <2 x float> %v, i32 1
  %a.scaled = fmul contract float %a, %scale
  %b.scaled = fmul contract float %b, %scale
  %first = fadd contract float %a.scaled, %sum
  %r = fadd contract float %b.scaled, %first
  ret float %r
}

; changes: merge-branches
; once: br i1
define i32 @one_condition_twice(i1 %c, i32 %x) {
  br i1 %c, label %short, label %long
short: %a = call i32 @llvm.ctpop.i32(i32 %x)
  br label %first
long: %b = call i32 @llvm.bitreverse.i32(i32 %x)
  br label %first
first: %sine = phi i32 [ %a, %short ], [ %b, %long ]
  br i1 %c, label %short.again, label %long.again
short.again: %d = call i32 @llvm.ctpop.i32(i32 %x)
  br label %second
long.again: %e = call i32 @llvm.bswap.i32(i32 %x)
  br label %second
second: %cosine = phi i32 [ %e, %long.again ], [ %d, %short.again ]
  %r = sub i32 %sine, %cosine
  ret i32 %r
}
