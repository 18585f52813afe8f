package dev.pawl.client;

import com.google.common.collect.Multimap;
import com.google.common.collect.MultimapBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * Fetches the text of a folder's files, by name, for a request or for validation. An exception's message is for users.
 */
public final class YamlFiles {
    private static final Pattern WORKLET =
            Pattern.compile("(?m)^[\"']?(?:worklet|workflow|mapping)[\"']?\\s*:\\s*[\"']?([^\\s\"']+)");

    private static final Pattern NAMED = Pattern.compile(
            "\\b(?:use|workflow)[\"']?\\s*:\\s*(?:&\\S+\\s+)?[\"']?(?:[^\\s/\"',}]+/)?([\\p{L}\\p{N}_#@-]+)");

    /** The most that a node takes. */
    private static final long MOST_BYTES = 64 << 20;

    private static final String TOO_LARGE = "a folder holds at most " + (MOST_BYTES >> 20) + " MiB of YAML; split it";

    private YamlFiles() {}

    public static boolean isConnections(String file) {
        return file.matches("(?i)connections\\.ya?ml");
    }

    /** The name of the folder that this directory is, or that this file is in. */
    public static String folderName(Path path) {
        Path absolute = path.toAbsolutePath().normalize();
        Path directory = Files.isDirectory(absolute) ? absolute : absolute.getParent();
        return directory == null || directory.getFileName() == null
                ? "root"
                : directory.getFileName().toString();
    }

    /** {@link #ofDirectory} or {@link #around}, whichever the path calls for. */
    public static Map<String, String> of(Path path) throws IOException {
        return Files.isDirectory(path) ? ofDirectory(path) : around(path);
    }

    /** Every YAML file that is directly in the directory and is not hidden. */
    public static Map<String, String> ofDirectory(Path directory) throws IOException {
        Map<String, String> files = new TreeMap<>();
        long size = 0;
        for (Path file : yamlFiles(directory)) {
            size += Files.size(file);
            if (size > MOST_BYTES) {
                throw new IOException(directory + ": " + TOO_LARGE);
            }
            files.put(file.getFileName().toString(), text(file));
        }
        if (files.isEmpty()) {
            throw new IOException(directory + " holds no .yaml file");
        }
        return files;
    }

    /** One file, with the connections and the reusable worklets and called workflows beside it that it needs. */
    public static Map<String, String> around(Path file) throws IOException {
        Map<String, String> files = new TreeMap<>();
        String own = text(file);
        files.put(file.getFileName().toString(), own);
        Multimap<String, Path> worklets = MultimapBuilder.treeKeys(String.CASE_INSENSITIVE_ORDER)
                .arrayListValues()
                .build();
        for (Path sibling : yamlFiles(file.toAbsolutePath().resolveSibling(""))) {
            String name = sibling.getFileName().toString();
            if (isConnections(name)) {
                files.put(name, text(sibling));
            } else if (NAMED.matcher(own).results().skip(1).findAny().isPresent()
                    && Files.size(sibling) <= MOST_BYTES) {
                // Another file's bad encoding is not this file's fault, so it is read leniently until it is needed.
                Matcher worklet = WORKLET.matcher(
                        new String(Files.readAllBytes(sibling), StandardCharsets.UTF_8).replace("\uFEFF", ""));
                if (worklet.find()) {
                    worklets.put(worklet.group(1), sibling);
                }
            }
        }
        Deque<String> unsearched = new ArrayDeque<>(List.of(own));
        while (!unsearched.isEmpty() && !worklets.isEmpty()) {
            for (String word : NAMED.matcher(unsearched.pop())
                    .results()
                    .map(named -> named.group(1))
                    .toList()) {
                for (Path used : worklets.removeAll(word)) {
                    unsearched.push(text(used));
                    files.put(used.getFileName().toString(), unsearched.getFirst());
                }
            }
        }
        return files;
    }

    public static List<Path> yamlFiles(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new IOException(directory + " is not a directory");
        }
        try (Stream<Path> all = Files.list(directory)) {
            return all.filter(file -> file.getFileName().toString().matches("(?i)[^.].*\\.ya?ml"))
                    .filter(Files::isRegularFile)
                    .sorted()
                    .toList();
        }
    }

    /** YAML is UTF-8, or what its byte order mark says. */
    static String text(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new IOException(file + (Files.exists(file) ? " cannot be read" : " does not exist"));
        }
        if (Files.size(file) > MOST_BYTES) {
            throw new IOException(file + ": " + TOO_LARGE);
        }
        try (InputStream input = Files.newInputStream(file)) {
            StringWriter text = new StringWriter();
            new YamlUnicodeReader(input).transferTo(text);
            return text.toString();
        } catch (CharacterCodingException e) {
            throw new IOException(file + ": it is not UTF-8 text; save it as UTF-8", e);
        }
    }
}
