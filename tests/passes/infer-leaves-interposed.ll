; run: opt --passes infer-leaves

define void @exported() gc "plain" {
  ret void
}

define dso_local void @bound() gc "plain" {
  ret void
}

define dso_local void @of_another_strategy() gc "other" {
  ret void
}

; [as-written] 1 #
; [as-written] 1 @bound() #
define void @caller() gc "plain" {
  call void @exported()
  call void @bound()
  call void @of_another_strategy()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
