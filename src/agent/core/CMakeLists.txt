hotwick_folder(IN_AGENT USES agent/probe LINKS Threads::Threads ${CMAKE_DL_LIBS})
