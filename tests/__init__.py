from app.process import configure_libraries

configure_libraries()  # as the commands do, before numpy is imported
