// An invoice or credit note. The words arrive as data, so none of them is ever read as markup.
#let it = json(bytes(sys.inputs.invoice))
#let accent = rgb(it.colour)
#let soft = text.with(fill: luma(35%), size: 9.5pt)
#let party(lines) = [#strong(lines.first())#for line in lines.slice(1) [\ #line]]
#set document(title: it.title + " " + it.number, author: it.seller.first())
#set page(paper: "a4", margin: 24mm, footer: soft(it.reference))
#set text(font: it.fonts, size: 11pt, hyphenate: false, ligatures: false)

#grid(
  columns: (1fr, auto),
  align: horizon,
  text(size: 26pt, fill: accent, it.title),
  if it.logo != none { box(width: 55mm, height: 16mm, align(right, image(it.logo, height: 100%, fit: "contain"))) },
)
#v(8mm)
#grid(columns: 2, column-gutter: 8mm, row-gutter: 3mm, align: bottom, ..it.facts.map(((name, value)) => (soft(name), value)).flatten())
#v(8mm)
#grid(columns: (1fr, 1fr), column-gutter: 12mm, row-gutter: 3mm, soft[From], soft[To], party(it.seller), party(it.buyer))
#v(12mm)
#table(
  columns: (1fr, auto),
  align: (left, right),
  stroke: none,
  inset: (x: 0pt, y: 3mm),
  table.header(soft[Description], soft[Amount]),
  table.hline(stroke: 0.5pt + luma(70%)),
  ..it.lines.flatten(),
  table.hline(stroke: 0.8pt + accent),
  strong[Total], strong(it.total),
)
#v(6mm)
#for note in it.notes { par(note) }
