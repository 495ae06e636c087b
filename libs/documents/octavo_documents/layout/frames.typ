// Sets the frames that typesetter.py describes. The text arrives as data, so none of it is ever read as markup.
#let job = json(bytes(sys.inputs.job))
#set text(lang: job.language.code, dir: if job.language.rtl { rtl } else { ltr }, overhang: false)
// So that a search finds "fi", and a lone word costs no line of its own.
#set text(ligatures: false, costs: (runt: 0%, widow: 0%, orphan: 0%))
#set page(margin: 0pt, fill: none)

#let looks = (
  italic: body => {
    // Other scripts have no italics, and emphasis must still show.
    show regex("[^\\p{Latin}\\p{Greek}\\p{Cyrillic}\\p{Common}]+"): set text(weight: "bold")
    text(style: "italic", body)
  },
  bold: body => text(weight: "bold", body),
  underline: underline,
  sup: body => super(typographic: false, body),
  sub: body => sub(typographic: false, body),
)
// A word that is wider than its frame is hyphenated or, failing that, broken at any letter.
#let breakable(word, width) = context {
  let cut = text(hyphenate: true, word)
  if measure(word).width <= width { word }
  else if measure(cut, width: width).height >= (calc.ceil(measure(word).width / width) - 0.5) * measure(word).height and word.text.match(regex("^\\p{P}*\\p{L}+\\p{P}*$")) != none { cut }
  else { word.text.clusters().map(box).join() }
}

#let run(it) = {
  if "mark" in it { return metadata(it.mark) }
  if "formula" in it { return box(width: it.width * 1pt, height: 0pt, place(left, metadata(it.formula))) }
  let body = if it.leader { box(width: 1fr, inset: (x: 0.3em), repeat(gap: 0.3em)[.]) } else { it.text }
  body = it.styles.fold(body, (body, style) => looks.at(style)(body))
  let face = job.faces.at(it.family)
  body = text(font: face.fonts, stretch: face.stretch * 1%, size: it.size * 1em, fill: rgb(it.colour), body)
  if it.link == none { body } else { link(it.link, body) }
}

#let frame(it) = {
  set text(size: it.size * 1pt, top-edge: it.ascent * 1pt, bottom-edge: -it.descent * 1pt, hyphenate: it.hyphenate)
  let side = (left: left, center: center, right: right).at(it.align)
  let body = {
    show: body => if it.long == none { body } else {
      show regex(it.long): word => breakable(word, (it.width - it.hanging) * 1pt)
      body
    }
    if it.marker != none { box(width: it.hanging * 1pt, align(start, run(it.marker))) }
    if it.indent > 0 { h(it.indent * 1pt) }
    it.runs.map(run).join()
    if it.runs_on and it.justified { linebreak(justify: true) }
  }
  let set-body = par(justify: it.justified, leading: it.leading * 1pt, hanging-indent: it.hanging * 1pt, body)
  place(top + left, dx: it.left * 1pt, dy: it.top * 1pt, block(width: it.width * 1pt, align(side, set-body)))
}

#for sheet in job.pages {
  page(width: sheet.width * 1pt, height: sheet.height * 1pt, sheet.frames.map(frame).join())
}

#if job.rest != none {
  set page(width: job.rest.width * 1pt, height: job.rest.height * 1pt, margin: 10%)
  set text(size: 10pt)
  for entry in job.rest.entries {
    block(sticky: true, above: 1.6em, below: 0.8em, text(dir: ltr, entry.title.map(run).join()))
    par(justify: true, leading: 0.75em, entry.runs.map(run).join())
  }
}
