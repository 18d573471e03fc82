include(GNUInstallDirs)

install(TARGETS dedupd)
set(manual ${PROJECT_BINARY_DIR}/manual)
install(FILES ${manual}/dedupd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/dedupd.conf.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ${manual}/dedupd.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME dedupd)
install(FILES ${manual}/dedupd.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _dedupd)
install(FILES monitoring/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/dedupd)
install(DIRECTORY docs/ TYPE DOC)

# systemd looks in lib, whatever the platform's library folder is.
install(FILES systemd/dedupd.socket DESTINATION lib/systemd/system)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME dedupd.conf)

set(services dedupd.service)
if(TARGET kafka)
  list(APPEND services dedupd-kafka@.service)
endif()
configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake)
