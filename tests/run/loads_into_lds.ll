; Loads into LDS that stay in flight. The simulator reports a read that comes too early.
; processors: gfx950 gfx942 gfx900 gfx1030

@tiles = internal addrspace(3) global [128 x i32] poison

; Each trip fetches the next tile, and adds up the one before it.
; launch: 1
; out: i32 60
; in: i32 10 20 30 40
; value: i32 3
define amdgpu_kernel void @prefetch(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %count) {
entry:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) @tiles, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = add i32 %i, 1
  %later = and i32 %next, 1
  %now = and i32 %i, 1
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %next
  %filled = getelementptr [64 x i32], ptr addrspace(3) @tiles, i32 %later
  %ready = getelementptr [64 x i32], ptr addrspace(3) @tiles, i32 %now
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %filled, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %x = load i32, ptr addrspace(3) %ready
  %more = add i32 %sum, %x
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

; One path makes a mark more than the other, and an empty one.
; launch: 1
; out: i32 10
; in: i32 10 20
; value: i32 0
; launch: 1
; out: i32 10
; in: i32 10 20
; value: i32 1
define amdgpu_kernel void @uneven_marks(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %more) {
entry:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) @tiles, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  %fetches = icmp ne i32 %more, 0
  br i1 %fetches, label %fetch, label %read
fetch:
  %far = getelementptr i32, ptr addrspace(3) @tiles, i32 64
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %far, i32 4, i32 4, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %read
read:
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %x = load i32, ptr addrspace(3) @tiles
  store i32 %x, ptr addrspace(1) %out
  ret void
}
