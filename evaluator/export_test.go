package evaluator

var Diff = diff
