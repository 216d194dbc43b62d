// Prints what a package exports, without comments: node surface.mjs client/js/dist/index.d.ts
import ts from "typescript";

const entry = process.argv[2];
const program = ts.createProgram([entry], {
  module: ts.ModuleKind.NodeNext,
  noLib: true,
  types: [],
});
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const exported = checker.getExportsOfModule(
  checker.getSymbolAtLocation(program.getSourceFile(entry)),
);

for (const symbol of exported.sort((a, b) => (a.name < b.name ? -1 : 1))) {
  const [node] = checker.getAliasedSymbol(symbol).declarations;
  const text = printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
  const how = ts.isTypeOnlyExportDeclaration(symbol.declarations[0]) ? "[type]" : "[value]";
  console.log(how, text.replace(/^export (declare )?/, "").replace("    #private;\n", ""));
}
