cmake_minimum_required(VERSION 3.20)
project(orc LANGUAGES C CXX)
find_package(tenure 0.1 REQUIRED)
find_package(LLVM CONFIG REQUIRED)

add_executable(orc jit.cpp)
target_compile_features(orc PRIVATE cxx_std_17)
target_include_directories(orc SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(orc PRIVATE tenure::tenure tenure::stress LLVM)
# Generated code finds the collector's functions in the executable.
set_target_properties(orc PROPERTIES ENABLE_EXPORTS ON)
