package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** Where a cluster is, and how to log in to it. */
public record Profile(List<String> addresses, Login login, Transport transport) {
    private static final List<String> KEYS = List.of("addresses", "user", "password", "token", "tls", "ca-file");

    public Profile {
        addresses = List.copyOf(addresses);
    }

    /** The profile that PAWL_PROFILE names, or else {@code ~/.pawl/profile.yaml} if there is one. */
    public static Optional<Profile> find(Map<String, String> environment) {
        String named = environment.getOrDefault("PAWL_PROFILE", "");
        if (!named.isEmpty()) {
            return Optional.of(read(Path.of(named)));
        }
        return Optional.ofNullable(environment.get("HOME"))
                .map(home -> Path.of(home, ".pawl", "profile.yaml"))
                .filter(Files::exists)
                .map(Profile::read);
    }

    public static Profile read(Path file) {
        List<String> addresses = new ArrayList<>();
        Map<String, String> values = new HashMap<>();
        for (NodeTuple entry : entries(file)) {
            String key = text(file, entry.getKeyNode());
            Node value = entry.getValueNode();
            if (!KEYS.contains(key)) {
                throw fault(file, entry.getKeyNode().getStartMark(), "unknown key; use " + String.join(", ", KEYS));
            } else if (!key.equals("addresses")) {
                values.put(key, text(file, value));
            } else if (value instanceof SequenceNode list) {
                list.getValue().forEach(address -> addresses.add(text(file, address)));
            } else {
                addresses.addAll(List.of(text(file, value).split(",")));
            }
        }
        String user = values.getOrDefault("user", "");
        if (user.isEmpty() && values.containsKey("password")) {
            throw fault(file, Optional.empty(), "there is a password but no user; add user: NAME");
        }
        Login login = values.containsKey("token")
                ? Login.token(values.get("token"))
                : Login.password(user, values.getOrDefault("password", ""));
        return new Profile(addresses, login, Transport.of(file, values.get("tls"), values.get("ca-file")));
    }

    /** Replaces the file in one step. Only its owner can read it. */
    public void write(Path file) throws IOException {
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("addresses", addresses);
        if (login.user().isEmpty()) {
            values.put("token", login.secret());
        } else {
            values.put("user", login.user());
            values.put("password", login.secret());
        }
        Optional.ofNullable(transport.tls()).ifPresent(tls -> values.put("tls", tls));
        Optional.ofNullable(transport.caFile()).ifPresent(path -> values.put("ca-file", path.toString()));
        DumpSettings block =
                DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).build();
        Path staged = Files.createTempFile(file.toAbsolutePath().getParent(), ".profile", null);
        Files.writeString(staged, new Dump(block).dumpToString(values));
        Files.move(staged, file, StandardCopyOption.ATOMIC_MOVE);
    }

    public Profile withAddresses(List<String> others) {
        return new Profile(others, login, transport);
    }

    public Profile withLogin(Login other) {
        return new Profile(addresses, other, transport);
    }

    /** Nodes, not values, so that a password such as 007 or null stays as it is written. */
    private static List<NodeTuple> entries(Path file) {
        try (InputStream input = Files.newInputStream(file)) {
            Optional<Node> root = new Compose(LoadSettings.builder().build()).composeInputStream(input);
            if (root.orElse(null) instanceof MappingNode mapping) {
                return mapping.getValue();
            }
            throw fault(file, Optional.empty(), "not a profile; it needs addresses, user and password");
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        } catch (MarkedYamlEngineException e) {
            // The parser's own message quotes the line, which may hold the password.
            throw fault(file, e.getProblemMark(), "not valid YAML; indent with spaces, and quote values with symbols");
        } catch (YamlEngineException e) {
            throw fault(file, Optional.empty(), "not a profile; it must be a YAML file in UTF-8");
        }
    }

    private static String text(Path file, Node node) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw fault(file, node.getStartMark(), "expected one value; put it in quotes");
    }

    private static Refusal fault(Path file, Optional<Mark> mark, String message) {
        String line = mark.map(at -> ":" + (at.getLine() + 1)).orElse("");
        return new Refusal(Reason.BAD_REQUEST, file + line + ": " + message);
    }
}
