package dev.pawl.connectors.excel;

import com.google.common.base.Strings;
import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.ZipArchive;
import dev.pawl.spi.text.Signatures;
import dev.pawl.spi.text.XmlInput;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;

/** The parts of an .xlsx file that give its cells their meaning. */
final class Workbook implements Closeable {
    private static final int MOST_ITEMS = 200_000;

    /** @param part of the zip file that has its cells */
    record Sheet(String name, String part, boolean visible) {}

    /** @param type the last word of its URI */
    private record Relation(String type, String part) {}

    private final String file;
    private final ZipArchive zip;
    private final List<Sheet> sheets = new ArrayList<>();
    private Map<String, Relation> relations = Map.of();
    private DayNumbers days = DayNumbers.EXCEL_1900;
    private boolean computesWhenOpened;

    Workbook(InputFile input) throws IOException {
        file = input.name();
        try (InputStream in = input.open()) {
            Signatures.requireZip(in.readNBytes(Signatures.BYTES), file);
        }
        zip = new ZipArchive(input, "Excel workbook");
    }

    /** Call it first. */
    void readIndex() throws IOException {
        String main = related(zip.names().contains("_rels/.rels") ? relations("") : Map.of(), "officeDocument")
                .filter(part -> part.endsWith(".xml"))
                .orElseThrow(
                        () -> new SessionException(file + " is a zip file, but no .xlsx workbook; save it as one"));
        relations = relations(main);
        try (XmlInput xml = open(main)) {
            xml.nextAt(1);
            while (xml.nextAt(2)) {
                if (xml.is("fileVersion") && xml.attribute("appName").equals("Calc")) {
                    days = DayNumbers.CALC_1900;
                } else if (xml.is("workbookPr") && isTrue(xml.attribute("date1904"))) {
                    days = DayNumbers.FROM_1904;
                } else if (xml.is("calcPr")) {
                    computesWhenOpened = isTrue(xml.attribute("fullCalcOnLoad"));
                } else if (xml.is("sheets")) {
                    readSheets(xml);
                }
            }
        }
    }

    DayNumbers days() {
        return days;
    }

    /** Programs that cannot compute a formula save a zero for it, and ask for this. */
    boolean computesWhenOpened() {
        return computesWhenOpened;
    }

    /** The one that is named, or else the only visible one that holds anything. */
    Sheet sheet(Optional<String> wanted) throws IOException {
        if (wanted.isPresent()) {
            String name = wanted.get().strip();
            return sheets.stream()
                    .filter(sheet -> sheet.name().strip().equalsIgnoreCase(name))
                    .findFirst()
                    .or(() -> name.matches("[1-9]\\d{0,2}")
                            ? sheets.stream()
                                    .filter(Sheet::visible)
                                    .skip(Integer.parseInt(name) - 1L)
                                    .findFirst()
                            : Optional.empty())
                    .orElseThrow(() ->
                            new SessionException("%s has no sheet %s; it has %s".formatted(file, name, names(sheets))));
        }
        List<Sheet> used = new ArrayList<>();
        for (Sheet sheet : sheets) {
            if (sheet.visible() && (sheets.size() == 1 || holdsValue(sheet))) {
                used.add(sheet);
            }
        }
        if (used.size() > 1) {
            throw new SessionException("%s has the sheets %s; say which with sheet".formatted(file, names(used)));
        }
        return Stream.concat(used.stream(), sheets.stream().filter(Sheet::visible))
                .findFirst()
                .orElseThrow(() -> new SessionException(file + " has no visible sheet"));
    }

    /** By the number of a cell's style. */
    List<CellFormat> formats() throws IOException {
        List<CellFormat> formats = new ArrayList<>();
        Optional<String> part = related(relations, "styles");
        if (part.isEmpty()) {
            return List.of(CellFormat.NUMBER);
        }
        Map<String, CellFormat> own = new HashMap<>();
        try (XmlInput xml = open(part.get())) {
            xml.nextAt(1);
            while (xml.nextAt(2)) {
                boolean defines = xml.is("numFmts");
                boolean wanted = defines || xml.is("cellXfs");
                while (wanted && xml.nextAt(3)) {
                    String id = xml.attribute("numFmtId");
                    if (defines) {
                        own.put(id, CellFormat.ofCode(xml.attribute("formatCode")));
                    } else {
                        formats.add(own.getOrDefault(id, CellFormat.builtIn(id)));
                    }
                    requireFew(own.size() + formats.size(), "styles");
                }
            }
        }
        return formats.isEmpty() ? List.of(CellFormat.NUMBER) : formats;
    }

    SharedTexts texts(Host host) throws IOException {
        Optional<String> part = related(relations, "sharedStrings");
        if (part.isEmpty()) {
            return SharedTexts.NONE;
        }
        try (XmlInput xml = open(part.get())) {
            return SharedTexts.read(xml, host);
        }
    }

    XmlInput open(String part) throws IOException {
        String stored = zip.names().contains(part)
                ? part
                : zip.names().stream()
                        .filter(part::equalsIgnoreCase)
                        .findFirst()
                        .orElse(part);
        return new XmlInput(zip.open(stored), null, file + " (" + part + ")");
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }

    private void readSheets(XmlInput xml) throws IOException {
        while (xml.nextAt(3)) {
            Relation to = relations.get(xml.attribute("id"));
            if (to != null && to.type().equals("worksheet")) {
                sheets.add(new Sheet(
                        xml.attribute("name"), to.part(), xml.attribute("state").matches("(visible)?")));
                requireFew(sheets.size(), "sheets");
            }
        }
    }

    private boolean holdsValue(Sheet sheet) throws IOException {
        try (XmlInput xml = open(sheet.part())) {
            while (xml.find("c")) {
                if (xml.nextAt(xml.at().getDepth() + 1)) {
                    return true;
                }
            }
            return false;
        }
    }

    private Map<String, Relation> relations(String part) throws IOException {
        String directory = part.substring(0, part.lastIndexOf('/') + 1);
        Map<String, Relation> found = new LinkedHashMap<>();
        try (XmlInput xml = open(directory + "_rels/" + part.substring(directory.length()) + ".rels")) {
            while (xml.find("Relationship")) {
                String target = xml.attribute("Target");
                String path = FilenameUtils.normalize(
                        target.startsWith("/") ? target.substring(1) : directory + target, true);
                found.put(
                        xml.attribute("Id"),
                        new Relation(xml.attribute("Type").replaceFirst(".*/", ""), Strings.nullToEmpty(path)));
                requireFew(found.size(), "parts");
            }
        }
        return found;
    }

    private void requireFew(int count, String what) {
        if (count > MOST_ITEMS) {
            throw new SessionException("%s has more than the limit of %d %s".formatted(file, MOST_ITEMS, what));
        }
    }

    private static Optional<String> related(Map<String, Relation> all, String type) {
        return all.values().stream()
                .filter(each -> each.type().equals(type))
                .map(Relation::part)
                .findFirst();
    }

    private static String names(List<Sheet> some) {
        return some.stream().limit(20).map(Sheet::name).collect(Collectors.joining(", "));
    }

    private static boolean isTrue(String flag) {
        return flag.equals("1") || flag.equals("true");
    }
}
