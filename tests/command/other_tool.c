/* Stands for a library that the user preloads. Tests look for it in a process's memory map. */
const char other_tool_name[] = "other tool";
