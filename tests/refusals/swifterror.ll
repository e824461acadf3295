declare swiftcc void @fallible(ptr swifterror)

define void @statepoints() gc "statepoint-example" {
  %error = alloca swifterror ptr addrspace(1) ; error: has no address
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error)
  ret void
}

define void @slots() gc "slots" {
  %error = alloca swifterror ptr addrspace(1) ; error: has no address
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error)
  ret void
}

define void @shadow() gc "shadow" {
  %error = alloca swifterror ptr addrspace(1) ; error: has no address
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error)
  ret void
}

define void @gcroot() gc "gcroot" {
  %error = alloca swifterror ptr addrspace(1) ; error: has no address
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error)
  ret void
}

define void @conservative() gc "conservative-roots" {
  %error = alloca swifterror ptr addrspace(1)
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error)
  ret void
}

define void @leaf() gc "shadow" {
  %error = alloca swifterror ptr addrspace(1)
  store ptr addrspace(1) null, ptr %error
  call swiftcc void @fallible(ptr swifterror %error) "gc-leaf-function"
  ret void
}
