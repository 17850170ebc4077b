# Writes a header that holds the page of -html as text, so that a model program needs no file beside it.
set(page_folder ${PROJECT_SOURCE_DIR}/admb/output/report_page)
file(READ ${page_folder}/page.html page)
file(READ ${page_folder}/style.css style)
file(READ ${page_folder}/script.js script)
string(REPLACE "/* style.css */" "${style}" page "${page}")
string(REPLACE "/* script.js */" "${script}" page "${page}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${page_folder}/page.html ${page_folder}/style.css ${page_folder}/script.js)
set(page_header ${PROJECT_BINARY_DIR}/admb/report_page.hpp)
file(WRITE ${page_header}.new "#pragma once\nnamespace admb {\nconstexpr const char* report_page = R\"page(${page})page\";\n}\n")
configure_file(${page_header}.new ${page_header} COPYONLY)
target_link_libraries(admb_output PRIVATE nlohmann_json::nlohmann_json)
