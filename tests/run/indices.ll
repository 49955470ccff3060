; Indices that are taken apart must still reach the same element.

; The uniform term is negative and the sum is not.
; launch: 4
; in: i32 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127 128 129 130 131
; value: i32 -9
; out: i32 101100 105104 109108 113112
define amdgpu_kernel void @negative_term(ptr addrspace(1) %in, i32 %start, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %step = shl i32 %lane, 2
  %row = add i32 %start, %step
  %first = add i32 %row, 9
  %second = add i32 %row, 10
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %first
  %q = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %second
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %scaled = mul i32 %b, 1000
  %both = add i32 %a, %scaled
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %both, ptr addrspace(1) %to
  ret void
}

; The sum wraps on its way to a small index.
; launch: 2
; in: i32 100 101 102 103 104 105 106 107
; value: i32 2147483647
; out: i32 102 103
define amdgpu_kernel void @wrapping_terms(ptr addrspace(1) %in, i32 %large, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %row = add i32 %large, %lane
  %index = add i32 %row, -2147483645
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %index
  %a = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %a, ptr addrspace(1) %to
  ret void
}

; Neither step is known to stay in the buffer, so the index wraps as it is written.
; launch: 1
; in: i32 5 6
; value: i32 2147483647
; out: i32 6
define amdgpu_kernel void @wrapped_and_brought_back(ptr addrspace(1) %in, i32 %large, ptr addrspace(1) %out) {
  %index = add i32 %large, 2
  %far = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %p = getelementptr i32, ptr addrspace(1) %far, i64 2147483648
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %out
  ret void
}

; launch: 2
; value: i32 7
; out: i32 0 7 21 10 17 31
define amdgpu_kernel void @rows(i32 %stride, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %column = mul i32 %lane, 3
  %row0 = add i32 %lane, 0
  %start0 = mul i32 %row0, %stride
  %index0 = add i32 %column, %start0
  %to0 = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  store i32 %index0, ptr addrspace(1) %to0
  %row1 = add i32 %lane, 1
  %start1 = mul i32 %row1, %stride
  %index1 = add i32 %column, %start1
  %to1 = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  store i32 %index1, ptr addrspace(1) %to1
  %row3 = add i32 %lane, 3
  %start3 = mul i32 %row3, %stride
  %index3 = add i32 %column, %start3
  %to3 = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 2
  store i32 %index3, ptr addrspace(1) %to3
  ret void
}

; A private address wraps at 32 bits, so 2^30 + 1 dwords on is the second element.
; launch: 1
; out: i32 7
; value: i32 1073741825
define amdgpu_kernel void @private_address_wraps(ptr addrspace(1) %out, i32 %index) {
  %array = alloca [4 x i32], addrspace(5)
  store <4 x i32> zeroinitializer, ptr addrspace(5) %array, align 4
  %far = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store i32 7, ptr addrspace(5) %far
  %second = getelementptr i32, ptr addrspace(5) %array, i32 1
  %value = load i32, ptr addrspace(5) %second
  store i32 %value, ptr addrspace(1) %out
  ret void
}
