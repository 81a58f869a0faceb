//! Parses Tiled's XML files (TMX maps, TSX tilesets and TX templates) into the structs of `model`.

use std::str::FromStr;

use roxmltree::{Document, Node, ParsingOptions};
use serde::de::IgnoredAny;

use super::model::*;
use crate::error::quoted;
use crate::import::common::parse_error::ParseError;
use crate::import::common::text::{decode, line_at};
use crate::limits::Limits;
use crate::proto::numbers::Number;

/// Elements may nest this deep. There is a limit because the parser takes a stack frame for each open element.
const DEEPEST: usize = 64;
/// A file may hold one node for every so many bytes of `max_scene_bytes`, since the parser takes some hundred bytes
/// for each element and attribute.
const SCENE_BYTES_PER_NODE: usize = 16;

/// Parses a file and calls `read` on its outermost element, whose name must be `root`.
pub fn parse<T>(
    bytes: &[u8],
    root: &str,
    read: fn(Node) -> Result<T, ParseError>,
    limits: &Limits,
) -> Result<T, ParseError> {
    let whole = decode(bytes)?;
    let (text, most) = (whole.trim_start(), limits.max_scene_bytes / SCENE_BYTES_PER_NODE);
    let blank_lines = line_at(whole.as_bytes(), whole.len() - text.len()) - 1;
    let parsed = check_size(text, most).and_then(|()| {
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            let is_cut_short =
                matches!(error, roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream);
            let line =
                if is_cut_short { line_at(text.as_bytes(), text.len()) } else { error.pos().row as usize };
            ParseError::at_line(line, format!("not valid XML: {:.200}", error.to_string()))
        })?;
        match document.root_element() {
            element if element.has_tag_name(root) => read(element),
            element => Err(fault(element, format!("expected a <{root}> of Tiled's"))),
        }
    });
    parsed.map_err(|error| ParseError { line: error.line.map(|line| line + blank_lines), ..error })
}

/// Finds the tags as the parser will, to bound its stack and its memory beforehand.
fn check_size(text: &str, most_nodes: usize) -> Result<(), ParseError> {
    let (mut rest, mut depth, mut nodes) = (text, 0_usize, 0);
    while let Some(tag) = rest.find('<').map(|start| &rest[start..]) {
        let refuse = |problem: String| {
            Err(ParseError::at_line(line_at(text.as_bytes(), text.len() - tag.len()), problem))
        };
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")]
            .into_iter()
            .find(|(start, _)| tag.starts_with(start));
        let (mut quote, mut attributes) = (None, 0);
        let is_end = |byte: u8| {
            match quote {
                None if byte == b'"' || byte == b'\'' => (quote, attributes) = (Some(byte), attributes + 1),
                Some(open) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && byte == b'>'
        };
        let end = match skipped {
            Some((start, end)) => tag[start.len()..].find(end).map(|at| start.len() + at + end.len()),
            None => tag.bytes().position(is_end).map(|at| at + 1),
        };
        let (own, after) = tag.split_at(end.unwrap_or(tag.len()));
        if own.starts_with("<!DOCTYPE") && own.contains('[') {
            return refuse("a DOCTYPE with declarations of its own is not read".to_owned());
        }
        let opens = skipped.is_none() && !own.ends_with("/>") && !own.starts_with("<!");
        depth = if own.starts_with("</") { depth.saturating_sub(1) } else { depth + usize::from(opens) };
        (rest, nodes) = (after, nodes + 1 + attributes / 2);
        if depth.max(attributes) > DEEPEST {
            return refuse(format!(
                "elements are nested more than {DEEPEST} deep, or one has more attributes than that"
            ));
        }
        if nodes > most_nodes {
            return refuse(format!(
                "it has over {most_nodes} tags, which is past the limit (one for every {SCENE_BYTES_PER_NODE} of max_scene_bytes)"
            ));
        }
    }
    Ok(())
}

fn fault(node: Node, problem: String) -> ParseError {
    let name = node.attribute("name").map(|name| format!(" {}", quoted(name))).unwrap_or_default();
    let line = line_at(node.document().input_text().as_bytes(), node.range().start);
    ParseError::at_line(line, format!("<{:.40}>{name}: {problem}", node.tag_name().name()))
}

fn number<T: FromStr>(node: Node, name: &str) -> Result<Option<T>, ParseError> {
    let parse = |text: &str| {
        text.trim().parse().map_err(|_| fault(node, format!("{name} cannot be {}", quoted(text))))
    };
    node.attribute(name).map(parse).transpose()
}

fn or_zero<T: FromStr + Default>(node: Node, name: &str) -> Result<T, ParseError> {
    number(node, name).map(Option::unwrap_or_default)
}

fn text(node: Node, name: &str) -> Option<String> {
    node.attribute(name).map(str::to_owned)
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> Option<Node<'a, 'i>> {
    children(node, name).next()
}

fn properties(node: Node) -> Properties {
    let name = |node: Node| text(node, "name").unwrap_or_default();
    let value = |node: Node| {
        node.attribute("value")
            .or(node.text().filter(|_| node.first_element_child().is_none()))
            .unwrap_or_default()
            .to_owned()
    };
    let property = |node: Node| {
        let members = node.descendants().skip(1).filter(|member| member.has_tag_name("property"));
        Property {
            name: name(node),
            value: Text(value(node), members.map(|member| (name(member), value(member))).collect()),
            propertytype: text(node, "propertytype").unwrap_or_default(),
        }
    };
    Either::List(
        children(node, "properties").flat_map(|list| children(list, "property")).map(property).collect(),
    )
}

pub fn map(node: Node) -> Result<Map, ParseError> {
    Ok(Map {
        orientation: text(node, "orientation"),
        width: or_zero(node, "width")?,
        height: or_zero(node, "height")?,
        tilewidth: or_zero(node, "tilewidth")?,
        tileheight: or_zero(node, "tileheight")?,
        layers: layers(node)?,
        tilesets: children(node, "tileset").map(tileset).collect::<Result<_, _>>()?,
    })
}

fn layers(node: Node) -> Result<Vec<Layer>, ParseError> {
    node.children()
        .filter(|child| ["layer", "objectgroup", "group"].contains(&child.tag_name().name()))
        .map(layer)
        .collect()
}

fn layer(node: Node) -> Result<Layer, ParseError> {
    let stored = child(node, "data");
    let chunks: Vec<Chunk> =
        stored.iter().flat_map(|&data| children(data, "chunk")).map(chunk).collect::<Result<_, _>>()?;
    let is_infinite = node.document().root_element().attribute("infinite") == Some("1") || !chunks.is_empty();
    Ok(Layer {
        name: text(node, "name").unwrap_or_default(),
        kind: if node.has_tag_name("layer") { "tilelayer" } else { "" }.to_owned(),
        class: text(node, "class"),
        offsetx: or_zero(node, "offsetx")?,
        offsety: or_zero(node, "offsety")?,
        parallaxx: number(node, "parallaxx")?,
        parallaxy: number(node, "parallaxy")?,
        properties: properties(node),
        width: or_zero(node, "width")?,
        height: or_zero(node, "height")?,
        data: stored.filter(|_| !is_infinite).map(data).transpose()?,
        chunks: is_infinite.then_some(chunks),
        encoding: stored.and_then(|data| text(data, "encoding")).unwrap_or_default(),
        compression: stored.and_then(|data| text(data, "compression")).unwrap_or_default(),
        objects: children(node, "object").map(object).collect::<Result<_, _>>()?,
        layers: layers(node)?,
    })
}

fn chunk(node: Node) -> Result<Chunk, ParseError> {
    let (x, y) = (or_zero(node, "x")?, or_zero(node, "y")?);
    Ok(Chunk { x, y, width: or_zero(node, "width")?, height: or_zero(node, "height")?, data: data(node)? })
}

fn data(node: Node) -> Result<Data, ParseError> {
    match child(node, "tile") {
        Some(_) => children(node, "tile")
            .map(|tile| or_zero(tile, "gid").map(Number))
            .collect::<Result<_, _>>()
            .map(Either::List),
        None => {
            Ok(Either::Text(node.children().filter(Node::is_text).filter_map(|text| text.text()).collect()))
        }
    }
}

fn object(node: Node) -> Result<Object, ParseError> {
    let points = |name: &'static str| {
        let point = |text: &str| {
            text.split_once(',').and_then(|(x, y)| Some(Offset { x: x.parse().ok()?, y: y.parse().ok()? }))
        };
        let outline = |outline: Node| {
            let points = outline.attribute("points").unwrap_or_default().split_whitespace().map(point);
            points
                .collect::<Option<Vec<Offset>>>()
                .ok_or_else(|| fault(outline, "points must be pairs such as \"0,0 8,16\"".to_owned()))
        };
        child(node, name).map(outline).transpose()
    };
    Ok(Object {
        id: or_zero(node, "id")?,
        template: text(node, "template"),
        name: text(node, "name"),
        kind: text(node, "type"),
        class: text(node, "class"),
        x: or_zero(node, "x")?,
        y: or_zero(node, "y")?,
        width: number(node, "width")?,
        height: number(node, "height")?,
        rotation: number(node, "rotation")?,
        gid: number(node, "gid")?,
        ellipse: child(node, "ellipse").is_some(),
        capsule: child(node, "capsule").is_some(),
        point: child(node, "point").is_some(),
        text: child(node, "text").map(|_| IgnoredAny),
        polygon: points("polygon")?,
        polyline: points("polyline")?,
        properties: properties(node),
    })
}

pub fn tileset(node: Node) -> Result<Tileset, ParseError> {
    let offset = |node: Node| Ok(Offset { x: or_zero(node, "x")?, y: or_zero(node, "y")? });
    let grid = |node: Node| {
        let orientation = text(node, "orientation").unwrap_or_default();
        Ok(Grid { orientation, width: or_zero(node, "width")?, height: or_zero(node, "height")? })
    };
    Ok(Tileset {
        firstgid: or_zero(node, "firstgid")?,
        source: text(node, "source"),
        tilewidth: or_zero(node, "tilewidth")?,
        tileheight: or_zero(node, "tileheight")?,
        tilecount: number(node, "tilecount")?,
        fillmode: text(node, "fillmode").unwrap_or_default(),
        tileoffset: child(node, "tileoffset").map(offset).transpose()?.unwrap_or_default(),
        objectalignment: text(node, "objectalignment").unwrap_or_default(),
        tilerendersize: text(node, "tilerendersize").unwrap_or_default(),
        grid: child(node, "grid").map(grid).transpose()?,
        tiles: Either::List(children(node, "tile").map(tile).collect::<Result<_, _>>()?),
        tileproperties: Default::default(),
    })
}

fn tile(node: Node) -> Result<Tile, ParseError> {
    let of_image = |name: &str| child(node, "image").map_or(Ok(None), |image| number(image, name));
    Ok(Tile {
        id: or_zero(node, "id")?,
        kind: text(node, "type"),
        class: text(node, "class"),
        width: number(node, "width")?,
        height: number(node, "height")?,
        imagewidth: of_image("width")?,
        imageheight: of_image("height")?,
        properties: properties(node),
        objectgroup: child(node, "objectgroup").map(layer).transpose()?.map(Box::new),
    })
}

pub fn template(node: Node) -> Result<Template, ParseError> {
    let object = object(child(node, "object").ok_or_else(|| fault(node, "it has no <object>".to_owned()))?)?;
    Ok(Template { object, tileset: child(node, "tileset").map(tileset).transpose()? })
}
