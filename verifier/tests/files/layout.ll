; An alignment that is no power of two.
target datalayout = "e-i64:63" ; error: invalid-layout
