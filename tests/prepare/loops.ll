; stop-after: shape-cfg

; A loop that tests first is entered through a copy of its test, and its counter is known not to wrap.
; 2: icmp s
; 1: add nuw nsw i32
; 1: phi
define void @rotated(ptr addrspace(3) %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr addrspace(3) %p
  br label %head
done:
  ret void
}

; A barrier in the header is not copied.
; 1: call void @llvm.amdgcn.s.barrier
; 1: icmp
define void @convergent_header(ptr addrspace(3) %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @llvm.amdgcn.s.barrier()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; Unrolling makes the indices constant, so an array too long to index in registers leaves memory.
; 0: alloca
; 0: br
; 1: ret i32 39
define i32 @unrolled() {
entry:
  %array = alloca [40 x i32], addrspace(5)
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 40
  br i1 %more, label %body, label %done
body:
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store i32 %i, ptr addrspace(5) %at
  %next = add i32 %i, 1
  br label %head
done:
  %last = getelementptr i32, ptr addrspace(5) %array, i32 39
  %r = load i32, ptr addrspace(5) %last
  ret i32 %r
}

; A long loop is unrolled by a factor of its count, 7 * 11 * 13.
; 13: store volatile
; 1: phi
define void @in_part(ptr addrspace(3) %p) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ne i32 %i, 1001
  br i1 %more, label %body, label %done
body:
  %square = mul i32 %i, %i
  store volatile i32 %square, ptr addrspace(3) %p
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; A counter that steps over its bound and wraps is not counted.
; 1: store volatile
define void @wraps(ptr addrspace(3) %p) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ne i8 %i, 4
  br i1 %more, label %body, label %done
body:
  store volatile i8 %i, ptr addrspace(3) %p
  %next = add i8 %i, 3
  br label %head
done:
  ret void
}

; A loop that must not be unrolled is left.
; 1: store volatile
define void @already_rotated(ptr addrspace(3) %p) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  store volatile i32 %i, ptr addrspace(3) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %body, label %done, !llvm.loop !0
done:
  ret void
}
!0 = distinct !{!0, !2, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !DILocation(line: 1, scope: !1)

; Whether a loop is unrolled does not depend on how the rest of its function looks.
; 4: store volatile
define void @tested_at_its_end(ptr addrspace(3) %p) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  store volatile i32 %i, ptr addrspace(3) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %body, label %done
done:
  ret void
}

; Of two invariant loads, the one that the loop's store cannot reach leaves it.
; 1: load i32, ptr addrspace(1) %apart, align 4\n  br label
; 1: load i32, ptr addrspace(1) %near, align 4\n  %
define void @hoisted(ptr addrspace(1) noalias %apart, ptr addrspace(1) %near, ptr addrspace(1) %out, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %a = load i32, ptr addrspace(1) %apart
  %b = load i32, ptr addrspace(1) %near
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; Two addresses a constant apart share one stepped pointer.
; 1: phi ptr addrspace(1)
; 0: mul nsw
define amdgpu_kernel void @stepped(ptr addrspace(1) %p, i32 %n, i32 %stride) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %row = mul nsw i32 %i, %stride
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %row
  store i32 1, ptr addrspace(1) %at
  %column = add nsw i32 %row, 5
  %beside = getelementptr i32, ptr addrspace(1) %p, i32 %column
  store i32 2, ptr addrspace(1) %beside
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; An index that may wrap is stepped in 32 bits, and only then extended.
; 0: phi ptr
; 2: phi i32
define void @may_wrap(ptr addrspace(1) %p, i32 %n, i32 %stride) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %row = mul i32 %i, %stride
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %row
  store i32 1, ptr addrspace(1) %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}
