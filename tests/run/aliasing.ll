; Loads that must see the store before them. `%zero` hides that the addresses are equal.

; A byte load cannot merge with its neighbours, but still keeps two stores apart.
; launch: 1
; out: i32 77 88 77
define amdgpu_kernel void @buffer_load_between_stores(ptr addrspace(1) %out) {
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 12, i32 822243328)
  %second = getelementptr inbounds i32, ptr addrspace(1) %out, i32 1
  %third = getelementptr inbounds i32, ptr addrspace(1) %out, i32 2
  store i32 77, ptr addrspace(1) %out, align 8
  %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  store i32 88, ptr addrspace(1) %second
  store i8 %byte, ptr addrspace(1) %third
  ret void
}

; A member may be read as its type, as a character, as a member of an inner structure, or by a type
; of another language.
; launch: 1
; out: i32 1 1 2 2 3 3 4 4
; value: i32 0
define amdgpu_kernel void @types_that_overlap(ptr addrspace(1) %out, i32 %zero) {
  %same = getelementptr i32, ptr addrspace(1) %out, i32 %zero
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 1, ptr addrspace(1) %out, !tbaa !10
  %a = load i32, ptr addrspace(1) %same, !tbaa !11
  store i32 %a, ptr addrspace(1) %p1, !tbaa !11
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %s2 = getelementptr i32, ptr addrspace(1) %same, i32 2
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 2, ptr addrspace(1) %p2, !tbaa !10
  %b = load i32, ptr addrspace(1) %s2, !tbaa !12
  store i32 %b, ptr addrspace(1) %p3, !tbaa !11
  %p4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  %s4 = getelementptr i32, ptr addrspace(1) %same, i32 4
  %p5 = getelementptr i32, ptr addrspace(1) %out, i32 5
  store i32 3, ptr addrspace(1) %p4, !tbaa !13
  %c = load i32, ptr addrspace(1) %s4, !tbaa !10
  store i32 %c, ptr addrspace(1) %p5, !tbaa !11
  %p6 = getelementptr i32, ptr addrspace(1) %out, i32 6
  %s6 = getelementptr i32, ptr addrspace(1) %same, i32 6
  %p7 = getelementptr i32, ptr addrspace(1) %out, i32 7
  store i32 4, ptr addrspace(1) %p6, !tbaa !10
  %d = load i32, ptr addrspace(1) %s6, !tbaa !14
  store i32 %d, ptr addrspace(1) %p7, !tbaa !11
  ret void
}

; The scopes hold within a trip, and each trip reads what the last one wrote.
; launch: 1
; out: i32 0 1 2 3
; value: i32 3
define amdgpu_kernel void @scopes_of_one_trip(ptr addrspace(1) %out, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  %next = add i32 %i, 1
  %from = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %next
  %old = load i32, ptr addrspace(1) %from, !alias.scope !22
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %to, !noalias !22
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

!0 = ! { !"C" }
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"pair", !2, i64 0, !2, i64 4}
!4 = !{!"outer", !2, i64 0, !3, i64 4}
!5 = !{!"another language"}
!6 = !{!"number", !5, i64 0}
!10 = !{!3, !2, i64 4}
; LLVM takes this for !2.
!7 = !{!"int", !1, i64 0}
!11 = !{!7, !7, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 8}
!14 = !{!6, !6, i64 0}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = !{!21}
