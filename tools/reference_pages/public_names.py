"""Which Python names are public, and the topic under which the reference shows each."""

# A name without a module is in `ssisexpr` itself.
TOPICS = {
    "Expressions": "compile evaluate Expression Variable format_expression dtypes.SsisType",
    "Exact times": """
        dtypes.times.time_text dtypes.times.time_key dtypes.times.time_offsets
        dtypes.times.to_ordinary dtypes.times.plainest dtypes.times.to_exact
    """,
    "Transformations": """
        DerivedColumn ConditionalSplit union_all transforms.DataConversion transforms.CopyColumn
        transforms.Sort transforms.Key transforms.Comparison transforms.Aggregate
        transforms.Aggregation transforms.Lookup transforms.Merge transforms.MergeJoin
        transforms.Pivot transforms.Unpivot transforms.SlowlyChangingDimension
        transforms.OutputFrames
    """,
    "Jobs on files and tables": """
        jobs.derive jobs.filter jobs.split jobs.union jobs.read_term_list jobs.JobOptions
        connectors.ReadOptions connectors.WriteOptions
    """,
    "Term mining": "extract_terms TermExtractor TermLookup tokenize singularize",
    "Running packages": "load_package execute setup_project packages.resources.events.Listener",
    "Python replacements": """
        packages.scripting.context.ReplacementContext packages.scripting.context.ReplacementSession
    """,
    "Understanding packages": """
        check_packages describe_packages draw_packages trace_lineage diff_packages
    """,
    "Moving to SQL": "verify translate_flow compare_flow translate_project",
    "The embedded database": "Database",
    "Errors": """
        Error CompileError EvaluationError TruncationError InputError UnsupportedError
        ResourceError SqlError UsageError LimitError
    """,
}

# The classes that users are given, and do not construct. One that TOPICS leaves out follows the
# first entry that names it in an annotation.
RESULT_TYPES = """
    Expression Diagnostic Span Edit Explanation Part Outcome Translation TypeId
    FormulaOptions OutputFrames Matches Sorting Groups Pivoting Summary TermCounter
    Package PackageExpression FlowResult RowComparison RowDifference PackageResult PackageOutcome
    TaskRun DestinationRows ChangedTable Message DryRun Obstacle ProjectSetup Question Entry
    ReplacementContext ReplacementSession
    ScanOptions CheckReport Finding ProjectDescription UnreadableFile Page Lineage PackageDiff
    Change Verdict Difference FlowTranslation Agreement DbtProject Left Need
    Session Transaction Result ManyOutcome Refusal Field ObjectName
"""

# The members that only other parts of ssisexpr use. A subclass inherits its base's entry.
INTERNAL = {
    "Error": "level script_line amended within converted",
    "CompileError": "render",
    "Expression": "checked unread",
    "Diagnostic": "retype",
    "SsisType": "fraction_digits bounds",
    "RowTransformation": "at route outputs extra_routes results",
    "Formulas": "noun null_type",
    "OutputFrames": "input_rows",
    "JobOptions": "of batches open_rejects progress",
    "Summary": "of",
    "ReadOptions": "finds_header parameters read_only excel_mixed decimal_point",
    "WriteOptions": "new_names as_ssis creates_schemas keep_nulls keep_identity fire_triggers",
    "LoadedPackage": "at declared",
    "FlowResult": "streamed",
    "TaskRun": "task",
    "DryRun": "steps titles usage of_packages of_flow refused record lines",
    "Obstacle": "of",
    "ProjectSetup": "record lines",
    "Entry": "spelt",
    "Finding": "of_unreadable as_disabled",
    "Change": "lines",
    "FlowTranslation": "package plan options reads",
    "Database": """
        provisionally uncommitted versions changed emptied unpublished histories forget_changes
        read_unemptied
    """,
    "Session": """
        on_missing watch allow deploy unconvertible empty referring require_held full_name
        ignore_reads computed_columns describe assume_table inspect preview
    """,
    "Field": "type",
    "ObjectName": "key of",
}
