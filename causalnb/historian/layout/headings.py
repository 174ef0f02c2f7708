"""What column headings and units are called."""

import re
from functools import lru_cache

TIME = re.compile(
    r"(local|utc|event|sample|source|log|record|unix|epoch|start|elapsed)?"
    r"(date(and)?)?(times?(tamp|string)?|date|ts|tstamp|stamp|t|dt|epoch|zeit(stempel)?|datum(uhr)?(zeit)?|"
    r"uhrzeit|fecha|hora|temps|horodatage)(utc|local|ms|s)?|(采集|采样|记录|数据)?(日期)?(时间[段戳点]?|时刻|日期)"
)
TAG = {"tag", "tagname", "tagid", "tagpath", "name", "point", "pointname", "pointid", "variable", "varname"}
TAG |= {"signal", "sensor", "sensorid", "item", "itemid", "nodeid", "datasource", "channel", "kks", "code"}
TAG |= {
    "点名",
    "位号",
    "测点",
    "测点名",
    "测点编码",
    "测点编号",
    "编码",
    "kks码",
    "kks编码",
    "标签",
    "标签名",
    "点号",
}
CODES_ROW = TAG - {"name", "item", "code"}
"""The labels of a header row of tag names. A preamble may use the other three for anything."""
DESCRIPTION = {"description", "desc", "descriptor", "描述", "测点描述", "测点名称", "名称", "点描述", "说明"}
UNIT = {"unit", "units", "uom", "engunits", "eu", "einheit", "单位", "工程单位"}
VALUE = {"value", "values", "val", "v", "reading", "measurement", "wert", "值", "数值", "测点值", "测量值"}
QUALITY = {"quality", "dataquality", "qualitycode", "qual", "opcquality", "statuscode", "validity", "good"}
QUALITY |= {"质量", "品质", "质量码", "数据质量"}
QUALITY_OR_TAG = {"status", "q", "flag", "confidence", "状态"}
TIME_PARTS = [
    {"year", "年"},
    {"month", "月"},
    {"day", "日"},
    {"hour", "时"},
    {"minute", "分"},
    {"second", "秒"},
]
REMARK = {"comment", "comments", "annotation", "note", "notes", "remark", "remarks", "user", "备注"}
REMARK |= {"mode", "state", "phase", "step", "grade", "batch", "product", "shift", "班次", "工况"}
MILLISECONDS = {"millitm", "ms", "msec", "millisecond", "milliseconds", "毫秒"}
COUNTER = {
    "",
    "id",
    "record",
    "row",
    "index",
    "no",
    "nr",
    "n",
    "sample",
    "unnamed0",
    "level0",
    "序号",
    "编号",
}

_SYMBOL = (
    r"(?:[kmµμunhcdMG]?(?:pa|bar|w|wh|va|var|v|a|hz|g|m|s|l|j|n|nm|mol|Ω|ohm)[ag]?|psi[agd]?|t|h|hr|min|d|sec|"
    r"rpm|r|k|c|f|cfm|gpm|mph|ppm|ppb|ph|db|lbs?|klb|ft|in|gal|scfm|btu|hp|pct|percent|rh|mmh2o|mmhg|inh2o|"
    r"inwc|amps?|volts?|deg(?:rees?)? ?[cfk]?|celsius|met(?:re|er)s?|seconds?|millibars?|kcal|sm|"
    r"[^\x00-\x7f]{1,3}[cf]|[%‰℃℉°㎡㎥㎏-]|%rh|[吨米度安伏秒转分时]{1,2}|小时|兆帕|千帕|兆瓦|千瓦|毫米|微米)"
    r"(?:\^?[23]|[^\x00-\x7f])?"
)
_UNIT = re.compile(rf"[\[(]?(?:{_SYMBOL}|1)(?: ?[/·*] ?{_SYMBOL})*[\])]?", re.IGNORECASE)
_BRACKETS = re.compile(r"\s*[(\[（]([^()\[\]]*)[)\]）]\s*$")


@lru_cache(20_000)
def key_of(heading: str) -> str:
    """A heading without case, signs or the unit in brackets."""
    return re.sub(r"[\W_]", "", _BRACKETS.sub("", heading).casefold())


def is_time_heading(heading: str) -> bool:
    return bool(TIME.fullmatch(key_of(heading)))


def is_unit(cell: str) -> bool:
    return cell != "1" and bool(_UNIT.fullmatch(cell))


def unit_in(heading: str) -> str:
    """The unit of a heading such as "Flow (t/h)"."""
    found = _BRACKETS.search(heading)
    return found[1] if found and is_unit(found[1]) and found[1] not in "ABCDF" else ""
