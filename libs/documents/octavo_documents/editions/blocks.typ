// Sets the blocks that typesetting.py describes. The text arrives as data, so none of it is ever read as markup.
#let book = json(bytes(sys.inputs.book))
#let spoken(language, body) = {
  set text(lang: language.code, dir: if language.rtl { rtl } else { ltr })
  body
}

#let styled(size: 10.5pt, looser: 0, body) = {
  let leading = (book.leading + looser) * 1em
  set text(font: book.fonts, size: size, lang: book.target.code, dir: if book.target.rtl { rtl } else { ltr })
  set par(justify: true, leading: leading, spacing: leading, first-line-indent: 1.2em)
  set table(stroke: 0.4pt + luma(170), inset: 4pt)
  show heading: set par(justify: false)
  show heading: set text(hyphenate: false)
  show heading: set block(above: 1.6em, below: 1em)
  body
}

#let looks = (
  italic: body => {
    // Other scripts have no italics, and emphasis must still show.
    show regex("[^\\p{Latin}\\p{Greek}\\p{Cyrillic}\\p{Common}]+"): set text(weight: "bold")
    text(style: "italic", body)
  },
  bold: body => text(weight: "bold", body),
  underline: underline,
  strike: strike,
  sup: super,
  sub: sub,
  code: body => text(font: ("DejaVu Sans Mono", ..book.fonts), size: 0.82em, body),
  pending: body => highlight(fill: rgb("fff3cc"), spoken(book.source, body)),
)

#let span(it) = {
  if type(it) == str { return it }
  if "anchor" in it { return metadata(it.anchor) }
  if "note" in it {
    // It keeps its sign, which endnotes and other references count on.
    return footnote(numbering: _ => it.sign, it.note.map(spans => spans.map(span).join()).join(parbreak()))
  }
  if "picture" in it {
    let sized(room) = image(it.picture, width: calc.min(it.width * 1pt, room.width), alt: it.description)
    return box(metadata(it.picture) + layout(sized))
  }
  let body = it.styles.fold(it.text, (body, style) => looks.at(style)(body))
  if it.link == none { body } else { link(it.link, body) }
}

#let set-block(it) = {
  let body = it.spans.map(span).join()
  let apart = block.with(width: 100%, above: 1em, below: 1em)
  let made = if it.kind == "heading" {
    heading(level: it.level, bookmarked: false, body)
  } else if it.kind == "table" {
    set par(justify: false, first-line-indent: 0pt)
    set text(size: if it.columns > 5 { 7pt } else { 8.5pt }, hyphenate: true)
    let cells = it.cells.map(cell => table.cell(colspan: cell.columns, cell.blocks.map(set-block).join()))
    apart(table(
      columns: it.widths.map(width => width * 1fr),
      ..if it.header > 0 { (table.header(..cells.slice(0, it.header)),) },
      ..cells.slice(it.header),
    ))
  } else if it.kind == "rule" {
    apart(align(center, line(length: 20%, stroke: 0.5pt)))
  } else if it.kind == "item" {
    block(above: 0.8em, below: 0.8em, grid(columns: (it.level * 1.8em, 1fr), align(end, it.marker + h(0.5em)), par(body)))
  } else if it.kind == "code" {
    apart(spoken((code: "en", rtl: false), par(justify: false, (looks.code)(body))))
  } else if it.kind == "quote" {
    apart(inset: (x: 1.5em), par(body))
  } else if it.kind == "note" {
    apart(text(size: 0.85em, par(body)))
  } else if it.kind == "caption" or it.centred {
    apart(align(center, text(size: if it.kind == "caption" { 0.9em } else { 1em }, par(justify: false, body))))
  } else if it.original {
    apart(above: 0.8em, below: 1.5em, par(justify: not it.lines, body))
  } else if it.lines {
    apart(par(justify: false, body))
  } else {
    par(body)
  }
  if it.original { text(fill: luma(95), spoken(book.source, made)) } else { made }
}

#let imprint(lines) = align(bottom, {
  set text(size: 0.8em, hyphenate: false)
  for line in lines { block(above: 1.1em, par(justify: false, line)) }
})

// The number has a column of its own, so that it never stands alone on a line.
#let contents-entry(entry) = block(above: 0.8em, breakable: false, grid(
  columns: (entry.depth * 1.2em, 1fr, 2.4em),
  [],
  par(justify: false, hanging-indent: 1.2em, entry.title + sym.space.nobreak + box(width: 1fr, repeat(gap: 0.3em)[.])),
  align(end + bottom, entry.page),
))
