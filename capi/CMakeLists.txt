# Builds and installs libtenure, the runtime and the stress collector, with their headers and the
# files for pkg-config and CMake. docs/embedding.md has the commands.
cmake_minimum_required(VERSION 3.20)
project(tenure VERSION 0.1.0 LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(TENURE_MANIFEST ${PROJECT_SOURCE_DIR}/Cargo.toml CACHE FILEPATH "The crate that becomes libtenure")
set(TENURE_PROFILE release CACHE STRING "Cargo's profile")
set(TENURE_TARGET_DIR ${PROJECT_BINARY_DIR}/cargo CACHE PATH "Cargo's target folder")
find_program(CARGO cargo REQUIRED)

execute_process(
  COMMAND ${CARGO} read-manifest --manifest-path ${TENURE_MANIFEST}
  OUTPUT_VARIABLE manifest COMMAND_ERROR_IS_FATAL ANY)
string(JSON crate GET "${manifest}" targets 0 name)
string(REGEX REPLACE "^dev$" debug folder ${TENURE_PROFILE})
set(built ${TENURE_TARGET_DIR}/${folder})
set(cargo_options --profile ${TENURE_PROFILE} --target-dir ${TENURE_TARGET_DIR})
set(runtime ${PROJECT_SOURCE_DIR}/../gc-runtime)
set(system_libraries pthread m dl)

add_custom_target(cargo ALL
  COMMAND ${CARGO} rustc --manifest-path ${TENURE_MANIFEST} --lib --crate-type staticlib ${cargo_options}
  COMMAND ${CARGO} build --manifest-path ${runtime}/Cargo.toml -p tenure-runtime -p tenure-stress ${cargo_options}
  BYPRODUCTS ${built}/lib${crate}.a
  USES_TERMINAL VERBATIM)

# Both libraries are made of one object. In an archive of many, a linker would leave out the plugins,
# which nothing names. Its other symbols are local, so that they clash with no other Rust library.
add_custom_command(
  OUTPUT tenure.o
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation --strip-debug --whole-archive ${built}/lib${crate}.a -o tenure.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard -G tenure_session_* -G tenure_result_* -R .llvmbc -R .llvmcmd tenure.o
  DEPENDS ${built}/lib${crate}.a
  VERBATIM)
add_custom_target(object DEPENDS tenure.o)
add_dependencies(object cargo)

add_library(tenure SHARED tenure.o)
add_library(static STATIC tenure.o)
foreach(library tenure static)
  add_dependencies(${library} object)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tenure LINKER_LANGUAGE C)
  target_link_libraries(${library} PRIVATE ${system_libraries})
  target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set_target_properties(tenure PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(tenure PRIVATE LINKER:--gc-sections)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tenure)
install(TARGETS tenure static EXPORT targets)
install(EXPORT targets NAMESPACE tenure:: FILE tenure-targets.cmake DESTINATION ${package})
install(FILES ${built}/libtenure_runtime.a ${built}/libtenure_stress.a TYPE LIB)
install(DIRECTORY include/ ${runtime}/include/ TYPE INCLUDE)
configure_package_config_file(tenure-config.cmake.in tenure-config.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(tenure-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenure-config.cmake ${PROJECT_BINARY_DIR}/tenure-config-version.cmake
  DESTINATION ${package})

# Paths are relative to the file, so that the prefix may be chosen when installing.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN system_libraries " -l" system_flags)
function(install_pkg_config name description)
  string(REPLACE - _ library ${name})
  configure_file(tenure.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(tenure "Verifies and lowers LLVM IR for a garbage collector")
install_pkg_config(tenure-runtime "Finds the roots of a running program")
install_pkg_config(tenure-stress "A collector that exposes lost references")
