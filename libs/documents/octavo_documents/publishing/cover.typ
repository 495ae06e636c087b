// A plain cover. The words arrive as data, so none of them is ever read as markup.
#let cover = json(bytes(sys.inputs.cover))
#let ink = rgb("f3ead7")
#set page(width: 5in, height: 8in, margin: 0.62in, fill: rgb(cover.colour), background: {
  rect(width: 100% - 0.56in, height: 100% - 0.56in, stroke: 0.7pt + ink.transparentize(45%))
})
#set text(font: cover.fonts, fill: ink, hyphenate: false, lang: cover.language.code, dir: if cover.language.rtl { rtl } else { ltr })
#set par(leading: 0.45em)

// At the largest size up to `most` at which it fits, with no word broken.
#let fitted(words, most, ..style) = layout(room => {
  let sized(size, body) = text(size: size, ..style, body)
  let longest = words.split(regex("[\\s\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}]")).sorted(key: str.len).last()
  let fits(size) = (
    measure(sized(size, longest)).width <= room.width
      and measure(sized(size, words), width: room.width).height <= room.height
  )
  sized(range(most, 3, step: -1).map(size => size * 1pt).find(size => size == 4pt or fits(size)), words)
})
#let band(top, height, side, body) = place(dy: top, block(width: 100%, height: height, align(center + side, body)))

#band(0.25in, 0.8in, horizon, fitted(cover.author, 21))
#band(1.35in, 2.6in, horizon, fitted(cover.title, 44))
#band(4.2in, 0in, horizon, line(length: 0.7in, stroke: 0.8pt + ink))
#band(4.5in, 1.1in, top, fitted(cover.subtitle, 17, style: "italic"))
#band(6.1in, 0.5in, bottom, fitted(cover.publisher, 12))
