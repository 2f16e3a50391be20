"""From a project's folder to a profile. Each module imports only from those before it:

answers           the entries and the questions of a profile
folder            the files of a project
preflight         its packages, and dry runs of them
saved_paths       which local file or folder each saved path means
stray_statements  what in a script is no part of a schema
scripts           what each SQL script defines and fills
script_library    the scripts by their objects, less what is known to fail
schema_choice     which scripts the packages need
table_files       data files for the tables that nothing fills
package_order     which package runs before which
package_list      which packages are listed, and what they still lack
profile_text      the commented TOML
project_setup     all of it in turn
"""
