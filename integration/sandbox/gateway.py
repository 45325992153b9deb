"""The WSGI application in front of a simulator: it logs, injects faults and adds latency."""

import time
from dataclasses import dataclass
from http.client import responses
from wsgiref.types import StartResponse, WSGIEnvironment

from integration.sandbox.faults import Faults
from integration.sandbox.traffic import Latency, Traffic
from integration.sandbox.web import Call, Refusal, Reply, Service


@dataclass
class Gateway:
    service: Service
    traffic: Traffic
    faults: Faults
    latency: Latency | None

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        call = Call.read(environ)
        with self.traffic.watch(self.service.name, call, self.service.assets_written(call)) as record:
            if fault := self.faults.pick(self.service.name, call):
                record.fault = fault.kind
                reply = self.faults.strike(fault, self.service, lambda: self._work(call))
            else:
                reply = self._work(call)
            headers, content = reply.encode()
            record.status = reply.status
            record.reply = reply.body if self.traffic.log_bodies else None
        start_response(f"{reply.status} {responses.get(reply.status, 'Unknown')}", headers)
        return [content]

    def _work(self, call: Call) -> Reply:
        try:
            reply = self.service.answer(call)
        except Refusal as refusal:
            reply = self.service.error(refusal)
        if self.latency:
            time.sleep(self.latency.of(reply))
        return reply
