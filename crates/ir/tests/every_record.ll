; One of every record that the bitcode reader lists. every_record.bc is what llvm-as-22 makes of it.
source_filename = "every_record"
target datalayout = "A5-G1"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i16, <{ i8, [2 x float] }> }

@table = internal addrspace(4) constant { ptr, [3 x i8], [2 x i8], i256, %pair } { ptr @other_name, [3 x i8] c"ab\00", [2 x i8] c"\FF\22", i256 -2, %pair { i16 -32768, <{ i8, [2 x float] }> <{ i8 0, [2 x float] [float 1.5, float -0.0] }> } }, section "tables", align 32
@shared = protected addrspace(3) global [8 x half] poison
@0 = private addrspace(1) externally_initialized global i64 add (i64 ptrtoint (ptr addrspace(4) @table to i64), i64 -9223372036854775808)
@dynamic = external addrspace(3) global [0 x i8], align 16
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr @"añadir uno"], section "llvm.metadata"
@other_name = alias i32 (i32, ptr addrspace(5)), ptr @"añadir uno"

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias align 16 dereferenceable(8) %out, i32 inreg range(i32 -4, 9) %n, <2 x bfloat> %0) #0 !reqd_work_group_size !1 !dbg !10 {
  %slot = alloca %pair, align 8, addrspace(5)
  %field = getelementptr inbounds nuw %pair, ptr addrspace(5) %slot, i32 0, i32 1, i32 1, i32 %n
  %2 = load volatile float, ptr addrspace(5) %field, align 4, !nontemporal !{i32 1}, !dbg !11
    #dbg_value(float %2, !14, !DIExpression(), !11)
  %3 = fdiv nnan arcp float %2, 3.0, !fpmath !{float 2.5}, !dbg !11
  %4 = fneg nsz float %3, !dbg !12
  %id = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %id, label %loop [ i32 1, label %done
                                i32 -7, label %done ]
later:
  %early = udiv exact i32 %next, 3
  br label %done
loop:
  %i = phi i32 [ 0, %1 ], [ %next, %loop ]
  %sum = phi fast float [ %4, %1 ], [ %old, %loop ]
  %next = add nuw nsw i32 %i, 1
  %old = atomicrmw volatile fadd ptr addrspace(1) %out, float %sum syncscope("agent-one-as") acq_rel, align 4, !amdgpu.no.remote.memory !{}
  %both = cmpxchg weak ptr addrspace(3) getelementptr (half, ptr addrspace(3) @shared, i32 2), i32 %i, i32 %next seq_cst monotonic, align 4
  %again = extractvalue { i32, i1 } %both, 1
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  br i1 %again, label %loop, label %later
done:
  %seen = load atomic i64, ptr addrspace(1) @0 acquire, align 8
  %low = trunc nuw i64 %seen to i32
  %wide = zext nneg i32 %low to i128
  %mixed = or disjoint i128 %wide, 36893488147419103232
  %less = icmp samesign ult i128 %mixed, -1
  %lanes = insertelement <2 x i32> <i32 -1, i32 poison>, i32 %low, i64 1
  %four = shufflevector <2 x i32> %lanes, <2 x i32> splat (i32 7), <4 x i32> <i32 3, i32 poison, i32 0, i32 1>
  %places = getelementptr i8, ptr addrspace(1) %out, <4 x i32> %four
  %place = extractelement <4 x ptr addrspace(1)> %places, i32 %n
  %ordered = fcmp ninf ole <2 x bfloat> %0, <bfloat 0xR3F80, bfloat 0xRFF80>
  %picked = select nnan <2 x i1> %ordered, <2 x bfloat> %0, <2 x bfloat> zeroinitializer
  %frozen = freeze <2 x bfloat> %picked
  %record = insertvalue { i1, <2 x bfloat> } undef, <2 x bfloat> %frozen, 1
  store { i1, <2 x bfloat> } %record, ptr addrspace(1) %place, align 2
  %called = call fastcc signext i32 @other_name(i32 %low, ptr addrspace(5) byval(%pair) align 4 %slot), !dbg !12
  call addrspace(1) void %place()
  %moved = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 %called)
  store atomic i32 %moved, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr) syncscope("wavefront") monotonic, align 4
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 16 %out, i8 0, i64 4, i1 false)
  ret void
}

define linkonce_odr hidden fastcc signext i32 @"añadir uno"(i32 %x, ptr addrspace(5) byval(%pair) align 4 %copy) noinline align 64 {
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %"is fine", label %1
1:
  unreachable
"is fine":
  ret i32 %x
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign" "target-cpu"="gfx942" }

!llvm.module.flags = !{!2, !3}
!llvm.dbg.cu = !{!4}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DICompileUnit(language: DW_LANG_C, file: !5, emissionKind: FullDebug)
!5 = !DIFile(filename: "kernel.c", directory: "/src")
!10 = distinct !DISubprogram(name: "kernel", file: !5, line: 3, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !4)
!11 = !DILocation(line: 4, column: 9, scope: !10)
!12 = !DILocation(line: 20, column: 2, scope: !13)
!13 = !DILexicalBlockFile(scope: !10, file: !DIFile(filename: "helper.h", directory: ""), discriminator: 0)
!14 = !DILocalVariable(name: "x", scope: !10)
