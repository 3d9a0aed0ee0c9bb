// A Word document: the least that Office Open XML allows (ECMA-376, part 1).

import { escaped, when } from "./plain.js";
import { byParagraph } from "./utterances.js";
import { zip } from "./zip.js";

const SCHEMAS = "http://schemas.openxmlformats.org";
const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const WORD = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"`;
const TYPE = "application/vnd.openxmlformats";

const CONTENT_TYPES = `${XML}<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="${TYPE}-package.relationships+xml"/>
<Override PartName="/word/document.xml" ContentType="${TYPE}-officedocument.wordprocessingml.document.main+xml"/>
<Override PartName="/word/styles.xml" ContentType="${TYPE}-officedocument.wordprocessingml.styles+xml"/>
</Types>`;
const STYLES = `${XML}<w:styles ${WORD}>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>
<w:pPr><w:spacing w:after="160"/></w:pPr>
<w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/></w:rPr></w:style>
<w:style w:type="character" w:default="1" w:styleId="DefaultParagraphFont">
<w:name w:val="Default Paragraph Font"/></w:style>
<w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/><w:basedOn w:val="Normal"/>
<w:rPr><w:sz w:val="44"/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Speaker"><w:name w:val="Speaker"/>
<w:rPr><w:b/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Time"><w:name w:val="Time"/>
<w:rPr><w:color w:val="666666"/></w:rPr></w:style>
</w:styles>`;

/** @param {string} type @param {string} target */
function relationship(type, target) {
  return `${XML}<Relationships xmlns="${SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="${SCHEMAS}/officeDocument/2006/relationships/${type}" Target="${target}"/>
</Relationships>`;
}

/** @param {string} markup */
function run(markup, style = "") {
  return `<w:r><w:rPr>${style && `<w:rStyle w:val="${style}"/>`}</w:rPr><w:t xml:space="preserve">${markup}</w:t></w:r>`;
}

/** @param {Result} result */
export function docx(result) {
  const title = `<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr>${run(escaped(result.name))}</w:p>`;
  const paragraphs = byParagraph(result).map((said) => {
    const words = said.text && run(` ${escaped(said.text)}`);
    return `<w:p>${run(`${escaped(said.speaker)}:`, "Speaker")}${words}${run(` [${when(said)}]`, "Time")}</w:p>`;
  });
  return zip({
    "[Content_Types].xml": CONTENT_TYPES,
    "_rels/.rels": relationship("officeDocument", "word/document.xml"),
    "word/_rels/document.xml.rels": relationship("styles", "styles.xml"),
    "word/styles.xml": STYLES,
    "word/document.xml": `${XML}<w:document ${WORD}><w:body>${title}${paragraphs.join("\n")}</w:body></w:document>`,
  });
}
