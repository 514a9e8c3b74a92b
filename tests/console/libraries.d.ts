// index.html loads the libraries as plain scripts, each of which defines a global.

declare const uPlot: typeof import("uplot");
declare const dagre: typeof import("@dagrejs/dagre");
