// Sets a part of the paperback that printing.py describes, or its first pages.
#import "blocks.typ": *
#let format = book.format
#let first = book.at("first_page", default: 1)
#show: styled.with(size: format.type_points * 1pt, looser: 0.06)
#set document(date: none)
// Typst takes a file's first page for a right-hand one. A part that starts on the left is bound on its other side.
#set page(
  width: format.width * 1in,
  height: format.height * 1in,
  margin: (inside: format.gutter * 1in, outside: format.outside * 1in, top: format.top * 1in, bottom: format.bottom * 1in),
  binding: if calc.odd(first) != book.target.rtl { left } else { right },
  header-ascent: 0.19in,
  footer-descent: 0.19in,
)
#set footnote.entry(indent: 0pt, gap: 0.6em, separator: line(length: 18%, stroke: 0.4pt))
#let depth = (format.height - format.top - format.bottom) * 1in
#let number() = here().page() + first - 1
#let right-hand() = pagebreak(weak: true, to: if calc.odd(first) { "odd" } else { "even" })

#let opening(body) = {
  v(0.17 * depth)
  show heading: it => block(width: 100%, below: 2.6 * format.type_points * 1pt, sticky: true, align(center, {
    set par(leading: 0.55em)
    text(size: 1.55 * format.type_points * 1pt, weight: "regular", it.body)
  }))
  body
}

#if "blocks" in book {
  // A mark stands at the end of the text before each opening, and at the opening. The pages between them are blank.
  let is-blank() = query(<ends>).zip(query(<opens>).filter(it => it.value)).any(((end, start)) => (
    end.location().page() < here().page() and here().page() < start.location().page()
  ))
  set page(
    header: context if not is-blank() and query(<opens>).all(it => it.location().page() != here().page()) {
      let chapter = query(<head>).filter(it => it.location().page() <= here().page()).map(it => it.value.text)
      let words = if calc.odd(number()) { chapter.at(-1, default: book.chapter) } else { "" }
      let head = if words == "" { book.head } else { words }
      align(center, text(size: 0.82em, tracking: if book.leading < 0.7 { 0.04em } else { 0em }, smallcaps(head)))
    },
    footer: context if not is-blank() { align(center, text(size: 0.85em, numbering(book.numbering, number()))) },
  )
  for (index, it) in book.blocks.enumerate() {
    if it.opens and index > 0 {
      [#metadata(none)<ends>]
      if book.right_hand { right-hand() } else { pagebreak(weak: true) }
    }
    if it.opens [#metadata(index > 0)<opens>]
    if "head" in it [#metadata((text: it.head))<head>]
    if it.opens { opening(set-block(it)) } else { set-block(it) }
  }
} else {
  let lines = book.title_page
  let centred(body) = align(center, {
    set par(justify: false, first-line-indent: 0pt, leading: 0.5em)
    set text(hyphenate: false)
    body
  })
  let title-size = if lines.title.len() > 120 { 1.5em } else { 2.3em }

  centred(v(0.24 * depth) + text(size: 1.35em, smallcaps(lines.title)))
  right-hand()
  centred({
    v(0.1 * depth)
    block(text(size: 1.35em, lines.author))
    v(1fr)
    block(text(size: title-size, lines.title))
    block(above: 1.6em, text(size: 1.2em, style: "italic", lines.subtitle))
    v(1fr)
    block(lines.credit)
    v(2fr)
    block(smallcaps(lines.publisher))
  })
  pagebreak()
  if book.imprint != () { imprint(book.imprint) }
  if book.source_imprint != () {
    set par(first-line-indent: 0pt, spacing: 1.2em)
    align(bottom, text(size: 0.8em, book.source_imprint.map(set-block).join()))
  }
  for blocks in book.dedications {
    right-hand()
    centred(v(0.17 * depth) + blocks.map(set-block).join())
  }
  if book.contents != () {
    right-hand()
    opening(heading(bookmarked: false, book.contents_title))
    for entry in book.contents { contents-entry(entry) }
  }
}
