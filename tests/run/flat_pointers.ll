; Flat pointers into LDS and scratch keep their value when they leave their object.
; processors: gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900 gfx803 gfx1010 gfx908 gfx701

@cells = internal addrspace(3) global [4 x i32] poison

define internal void @put(ptr %array, i64 %index, i32 %value) noinline {
  %at = getelementptr i32, ptr %array, i64 %index
  store i32 %value, ptr %at
  ret void
}

; launch: 1
; out: i32 5 6
; value: i64 1000
define amdgpu_kernel void @below_the_object_and_back(ptr addrspace(1) %out, i64 %bias) {
  %private = alloca i32, addrspace(5)
  %shared = addrspacecast ptr addrspace(3) @cells to ptr
  %own = addrspacecast ptr addrspace(5) %private to ptr
  %back = sub i64 0, %bias
  %below_shared = getelementptr i32, ptr %shared, i64 %back
  %below_own = getelementptr i32, ptr %own, i64 %back
  call void @put(ptr %below_shared, i64 %bias, i32 5)
  call void @put(ptr %below_own, i64 %bias, i32 6)
  %first = load i32, ptr %shared
  %second = load i32, ptr %own
  %pair = insertelement <2 x i32> poison, i32 %first, i32 0
  %both = insertelement <2 x i32> %pair, i32 %second, i32 1
  store <2 x i32> %both, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 4
define amdgpu_kernel void @walk_down_past_the_start(ptr addrspace(1) %out) {
entry:
  %start = addrspacecast ptr addrspace(3) @cells to ptr
  %last = getelementptr inbounds i32, ptr %start, i32 3
  br label %loop
loop:
  %at = phi ptr [ %last, %entry ], [ %before, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  store i32 %count, ptr %at
  %more = add i32 %count, 1
  %before = getelementptr i32, ptr %at, i32 -1
  %inside = icmp uge ptr %before, %start
  br i1 %inside, label %loop, label %done
done:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

; Null is the least flat pointer, and a pointer 2^32 bytes on is another one.
; launch: 1
; out: i8 1 0
; value: i32 -1
; value: i64 0x100000000
define amdgpu_kernel void @compared(ptr addrspace(1) %out, i32 %number, i64 %far) {
  %narrow = inttoptr i32 %number to ptr addrspace(3)
  %null = addrspacecast ptr addrspace(3) %narrow to ptr
  %start = addrspacecast ptr addrspace(3) @cells to ptr
  %is_less = icmp ult ptr %null, %start
  %beyond = getelementptr i8, ptr %start, i64 %far
  %is_same = icmp eq ptr %beyond, %start
  %second = getelementptr i8, ptr addrspace(1) %out, i32 1
  store i1 %is_less, ptr addrspace(1) %out
  store i1 %is_same, ptr addrspace(1) %second
  ret void
}
