; Memory that is read as one type and written as another.
; processors: gfx1100 gfx1201 gfx942 gfx900 gfx701

; The `float` load is invariant by its type. That says nothing of the `int` at its place.
; launch: 1
; out: i32 40
; value: i32 0
; value: i32 4
define amdgpu_kernel void @one_arm_reads_a_float(ptr addrspace(1) %p, i32 %kind, i32 %n) {
entry: %is.float = icmp ne i32 %kind, 0
  br i1 %is.float, label %as.float, label %as.int
as.int: %int = load i32, ptr addrspace(1) %p, !tbaa !3
  br label %merge
as.float: %float = load float, ptr addrspace(1) %p, !tbaa !4
  %whole = fptosi float %float to i32
  br label %merge
merge: %start = phi i32 [ %int, %as.int ], [ %whole, %as.float ]
  br label %loop
loop: %i = phi i32 [ %start, %merge ], [ %next, %loop ]
  %old = load i32, ptr addrspace(1) %p, !tbaa !3
  %tripled = mul i32 %old, 3
  %new = add i32 %tripled, 1
  store i32 %new, ptr addrspace(1) %p, !tbaa !3
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done: ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

; launch: 1
; out: i32 8 8
; value: i32 0
define amdgpu_kernel void @invariant_on_the_other_path(ptr addrspace(1) %p, i32 %kind) {
entry: %reads = icmp ne i32 %kind, 0
  %second = getelementptr i32, ptr addrspace(1) %p, i32 1
  br i1 %reads, label %read, label %write
write: store i32 7, ptr addrspace(1) %p
  br label %merge
read: %x = load i32, ptr addrspace(1) %p, !invariant.load !{}
  br label %merge
merge: %v = phi i32 [ %x, %read ], [ 0, %write ]
  %target = select i1 %reads, ptr addrspace(1) %second, ptr addrspace(1) %p
  %old = atomicrmw add ptr addrspace(1) %target, i32 1 monotonic
  %y = load i32, ptr addrspace(1) %p
  %sum = add i32 %y, %v
  store i32 %sum, ptr addrspace(1) %second
  ret void
}

; launch: 1
; out: i32 2
; in: i32 5
; value: i32 0
define amdgpu_kernel void @invariant_only_where_chosen(ptr addrspace(1) %out, ptr addrspace(1) %p, i32 %kind) {
  %slot = alloca i32, addrspace(5)
  %variable = addrspacecast ptr addrspace(5) %slot to ptr
  %input = addrspacecast ptr addrspace(1) %p to ptr
  store volatile i32 1, ptr addrspace(5) %slot
  %x = load i32, ptr addrspace(1) %p
  %is.variable = icmp ne i32 %kind, 0
  %chosen = select i1 %is.variable, ptr %variable, ptr %input
  %v = load i32, ptr %chosen, !invariant.load !{}
  store volatile i32 2, ptr addrspace(5) %slot
  %y = load i32, ptr addrspace(5) %slot
  %sum = add i32 %y, %v
  %result = sub i32 %sum, %x
  store i32 %result, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: f32 1.5 3.0
; in: f32 1.5
define amdgpu_kernel void @constant_read_thrice(ptr addrspace(1) %out, ptr addrspace(4) %p) {
  %a = load i32, ptr addrspace(4) %p
  %b = load float, ptr addrspace(4) %p
  %c = load float, ptr addrspace(4) %p
  %sum = fadd float %b, %c
  store i32 %a, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store float %sum, ptr addrspace(1) %second
  ret void
}

%union = type { ptr addrspace(1) }
@shared = addrspace(3) global i32 poison

; The union is copied as its first member, but holds a flat pointer into LDS.
; launch: 1
; out: i32 42
define amdgpu_kernel void @flat_pointer_in_a_union(ptr addrspace(1) %out) {
  %a = alloca %union, addrspace(5)
  %b = alloca %union, addrspace(5)
  store i32 41, ptr addrspace(3) @shared
  store ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr addrspace(5) %a
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) align 8 %b, ptr addrspace(5) align 8 %a, i64 8, i1 false)
  %flat = load ptr, ptr addrspace(5) %b
  %old = load i32, ptr %flat
  %new = add i32 %old, 1
  store i32 %new, ptr %flat
  %result = load i32, ptr addrspace(3) @shared
  store i32 %result, ptr addrspace(1) %out
  ret void
}
