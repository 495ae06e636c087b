// Sets a part of the book that pdf.py describes, or its first pages.
#import "blocks.typ": *
#show: styled.with(size: 10.5pt)
#set document(title: book.title, author: book.author, date: none)
#set page(paper: "a5", margin: (x: 18mm, top: 20mm, bottom: 22mm))

#if "blocks" in book {
  set page(numbering: "1")
  counter(page).update(book.first_page)
  for it in book.blocks {
    if it.opens { pagebreak(weak: true); v(12mm) }
    set-block(it)
  }
} else {
  page(align(center + horizon, {
    set par(justify: false, first-line-indent: 0pt)
    let line(name, size, above) = if book.title_page.at(name, default: "") != "" {
      block(above: above, text(size: size, hyphenate: false, book.title_page.at(name)))
    }
    line("title", 22pt, 0em)
    line("subtitle", 13pt, 1.5em)
    line("author", 13pt, 3em)
    line("credit", 10.5pt, 2em)
    line("publisher", 10.5pt, 5em)
    v(25%)
  }))
  if book.imprint != () { page(imprint(book.imprint)) }
  for entry in book.contents { link(entry.link, contents-entry(entry)) }
}
