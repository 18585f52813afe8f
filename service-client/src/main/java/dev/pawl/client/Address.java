package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.net.URI;
import java.net.URISyntaxException;

/** Where a node or a load balancer listens. An IPv6 host keeps its square brackets. */
public record Address(String host, int port) {
    public static Address parse(String text) {
        String trimmed = text.strip();
        int colon = trimmed.lastIndexOf(':');
        try {
            Address address = new Address(trimmed.substring(0, colon), Integer.parseInt(trimmed.substring(colon + 1)));
            if (colon > 0
                    && address.port > 0
                    && address.port <= 65_535
                    && trimmed.equals(new URI("//" + trimmed).getRawAuthority())) {
                return address;
            }
        } catch (IndexOutOfBoundsException | NumberFormatException | URISyntaxException e) {
            throw notAnAddress(text);
        }
        throw notAnAddress(text);
    }

    private static Refusal notAnAddress(String text) {
        return new Refusal(Reason.BAD_REQUEST, "\"" + text + "\" is not an address; write HOST:PORT");
    }

    /** Decided by the spelling alone, so that no name server has a say in whether a password is encrypted. */
    boolean isLoopback() {
        return host.equals("localhost") || host.equals("[::1]") || host.matches("127(\\.\\d{1,3}){3}");
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
