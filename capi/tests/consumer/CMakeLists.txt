cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(tenure 0.1 REQUIRED)

add_executable(static main.c)
# The runtime is a second static library of Rust code.
target_link_libraries(static PRIVATE tenure::static tenure::runtime)
target_link_options(static PRIVATE LINKER:--undefined=tenure_roots_new)
