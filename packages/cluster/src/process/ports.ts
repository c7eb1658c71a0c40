import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { codeOf } from '@ballast/framework';

const HOST = '127.0.0.1';
/** Below Kubernetes' node ports, and below those that systems give to connections and to servers on port 0. */
const [FIRST, LAST] = [20_000, 29_999];
const TRIES = 1000;

/**
 * A free loopback port, which no other caller gets while this process lives. A port from the system would go back to
 * it, and could be given to any socket before the caller's server has started.
 */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < TRIES; tries++) {
    const port = randomInt(FIRST, LAST + 1);
    // The UDP port of the same number is the reservation: other processes see it, and it leaves the TCP port free.
    const [reservation, probe] = [createSocket('udp4').unref(), createServer()];
    try {
      await once(reservation.bind(port, HOST), 'listening');
      await once(probe.listen(port, HOST), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      reservation.close();
      if (codeOf(error) !== 'EADDRINUSE') throw error;
    }
  }
  throw new Error(`No port from ${FIRST} to ${LAST} is free on ${HOST}. Stop what holds them.`);
}

/** For `waitFor`: true once a loopback port takes connections. Until then it rejects, with the reason. */
export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, HOST);
  await once(socket, 'connect');
  socket.destroy();
  return true;
}
