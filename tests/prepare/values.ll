; stop-after: shape-cfg

; A load repeats another, past a store that cannot reach it; a third reads what was stored.
; 1: load
; 1: getelementptr
define i32 @numbered(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %i) {
  %same = add i32 %i, 0
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %again = getelementptr i32, ptr addrspace(1) %p, i32 %same
  %a = load i32, ptr addrspace(1) %at
  store i32 7, ptr addrspace(3) %q
  %b = load i32, ptr addrspace(1) %again
  %c = load i32, ptr addrspace(3) %q
  %sum = add i32 %a, %b
  %r = mul i32 %sum, %c
  ret i32 %r
}

; A store that may overlap, and a barrier, each make the value unknown.
; 3: load
define i32 @forgotten(ptr addrspace(3) %p) {
  %same = getelementptr i8, ptr addrspace(3) %p, i32 0
  %inside = getelementptr i8, ptr addrspace(3) %p, i32 3
  %a = load i32, ptr addrspace(3) %p
  store i8 7, ptr addrspace(3) %inside
  %b = load i32, ptr addrspace(3) %same
  call void @llvm.amdgcn.s.barrier()
  %c = load i32, ptr addrspace(3) %same
  %sum = add i32 %a, %b
  %r = mul i32 %sum, %c
  ret i32 %r
}

; What two instructions share keeps only the promises of both.
; 1: mul i32
; 0: nsw
define i32 @promises(i32 %x, i32 %y) {
  %same = or i32 %x, %x
  %a = mul nsw i32 %x, %y
  %b = mul i32 %y, %same
  %r = add i32 %a, %b
  ret i32 %r
}

; Constants in memory and the size of a wave decide branches. A weak constant may be replaced.
; 1: load i32, ptr addrspace(4) @weak
; 1: load
; 0: br
@table = linkonce_odr addrspace(4) constant { i8, [2 x i32] } { i8 1, [2 x i32] [i32 64, i32 32] }
@weak = weak addrspace(4) constant i32 3
define i32 @settings() {
  %at = getelementptr i8, ptr addrspace(4) @table, i64 8
  %wanted = load i32, ptr addrspace(4) %at
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %is.same = icmp eq i32 %size, %wanted
  br i1 %is.same, label %yes, label %no
yes:
  %r = load i32, ptr addrspace(4) @weak
  ret i32 %r
no:
  ret i32 0
}

; Short arms become a select; a division stays behind its test.
; 1: select
; 1: br i1
define i32 @converted(i32 %x, i32 %y, i1 %c) {
entry:
  %same = add i32 %x, 0
  br i1 %c, label %add, label %test
add:
  %sum = add i32 %same, %y
  br label %test
test:
  %a = phi i32 [ %x, %entry ], [ %sum, %add ]
  %is.zero = icmp eq i32 %y, 0
  br i1 %is.zero, label %done, label %divide
divide:
  %quotient = udiv i32 %a, %y
  br label %done
done:
  %r = phi i32 [ 0, %test ], [ %quotient, %divide ]
  ret i32 %r
}

; What one arm alone uses is computed there.
; 1: use:\n  %root
define void @sunk(ptr addrspace(1) %p, float %x, i1 %c) {
entry:
  %root = call float @llvm.sqrt.f32(float %x)
  br i1 %c, label %use, label %done
use:
  store float %root, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; One lane adds for the wave where the address is uniform, and each for itself where it is not.
; 1: call i32 @llvm.amdgcn.ballot
; 2: atomicrmw add
; 0: readlane
define amdgpu_kernel void @counters(ptr addrspace(1) %p) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  %a = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  %b = atomicrmw add ptr addrspace(1) %own, i32 1 monotonic
  ret void
}
