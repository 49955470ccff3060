; Rows of bytes times two columns of a matrix of bytes.

; launch: 2
; in: i32 0x80ff7f01 0x12fe8033
; in: i32 0x1ff807f 0xfe0281f0 0x7f7f8080 0x10203040
; out: i32 4294957334 4294945030 9940 10855
define amdgpu_kernel void @signed(ptr addrspace(1) %rows, ptr addrspace(1) %matrix, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i8>, ptr addrspace(1) %rows, i32 %lane
  %row = load <4 x i8>, ptr addrspace(1) %from
  %bytes = load <16 x i8>, ptr addrspace(1) %matrix
  %a = sext <4 x i8> %row to <4 x i32>
  %b = sext <16 x i8> %bytes to <16 x i32>
  %column0 = shufflevector <16 x i32> %b, <16 x i32> poison, <4 x i32> <i32 0, i32 4, i32 8, i32 12>
  %products0 = mul <4 x i32> %a, %column0
  %dot0 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products0)
  %sum0 = add i32 %dot0, 7
  %to0 = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  store i32 %sum0, ptr addrspace(1) %to0
  %column1 = shufflevector <16 x i32> %b, <16 x i32> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %products1 = mul <4 x i32> %a, %column1
  %dot1 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products1)
  %sum1 = add i32 %dot1, 7
  %to1 = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  store i32 %sum1, ptr addrspace(1) %to1
  ret void
}

; launch: 2
; in: i32 0x80ff7f01 0x12fe8033
; in: i32 0x1ff807f 0xfe0281f0 0x7f7f8080 0x10203040
; out: i32 71446 55302 70868 56423
define amdgpu_kernel void @unsigned(ptr addrspace(1) %rows, ptr addrspace(1) %matrix, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i8>, ptr addrspace(1) %rows, i32 %lane
  %row = load <4 x i8>, ptr addrspace(1) %from
  %bytes = load <16 x i8>, ptr addrspace(1) %matrix
  %a = zext <4 x i8> %row to <4 x i32>
  %b = zext <16 x i8> %bytes to <16 x i32>
  %column0 = shufflevector <16 x i32> %b, <16 x i32> poison, <4 x i32> <i32 0, i32 4, i32 8, i32 12>
  %products0 = mul <4 x i32> %a, %column0
  %dot0 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products0)
  %sum0 = add i32 %dot0, 7
  %to0 = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  store i32 %sum0, ptr addrspace(1) %to0
  %column1 = shufflevector <16 x i32> %b, <16 x i32> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %products1 = mul <4 x i32> %a, %column1
  %dot1 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products1)
  %sum1 = add i32 %dot1, 7
  %to1 = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  store i32 %sum1, ptr addrspace(1) %to1
  ret void
}
