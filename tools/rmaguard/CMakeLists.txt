add_executable(rmaguard
  main.c arguments.c allocate.c
  command_exec.c command_explain.c command_report.c command_run.c
  debug_files.c symbolise.c
  agent.c child.c environment.c launcher_flags.c mca.c out_folder.c preload.c
  crashes.c journal_fields.c journal_reader.c journal_records.c rank_set.c results.c suppress.c verdict.c
  print_json.c print_text.c)
target_sources(rmaguard PRIVATE
  identity.c legible.c markup.c print_html.c print_junit.c print_sarif.c sources.c wording.c)
target_sources(rmaguard PRIVATE
  doctor/as_json.c doctor/as_text.c doctor/catalogue.c doctor/command.c doctor/examination.c
  doctor/job.c doctor/keeper.c doctor/outcome.c doctor/plan.c doctor/processes.c
  doctor/remedy.c doctor/transcript.c)
target_include_directories(rmaguard PRIVATE . ../probes)
include(html/page.cmake)
target_compile_definitions(rmaguard PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rmaguard PRIVATE rmaguard-symbols deps::jansson deps::uthash)
set_target_properties(rmaguard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
embed_texts(rmaguard explanations)

if(RMAGUARD_TESTS)
  include(sanitized.cmake)
endif()
