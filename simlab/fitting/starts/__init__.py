"""Starting values, drawn from what each parameter does in its formula."""
