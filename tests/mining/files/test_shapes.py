"""Synthetic orders under the headings of well-known data sets and exports.

Each is read right, or refused with a command that reads it right.
"""
# ruff: noqa: E501

import random
import re
from datetime import datetime, timedelta

import pytest

from tests.mining.files.advice import READ, REFUSED, advised, read

GOODS = ["Green tea", "Mug, large", "Kettle", "Honey", "Oat milk", "Jam", "Rye bread", "Salt", "Fig", "Egg"]
NAMES = [f"{brand} {good}" for brand in ("Alba", "Nord", "Vita", "Luna") for good in GOODS]

# o: order from 1; r: row from 1; l: line of its order; k: the order's number in its day; u: customer; s: shop;
# t: the order's time; n: name; m: the same, with no comma; c: code; g: category; q: quantity; p: price; z: the order's number of lines.
# <a/b>: a in a sale, b in an order that is none. «a»: on an order's first row alone.
SHAPES = {
    "Instacart order_products": (READ, "{c}", "order_id,product_id,add_to_cart_order,reordered", "{o},{c},{l},1"),
    "Instacart joined": (READ, "{c}", "order_id,user_id,eval_set,order_number,order_dow,order_hour_of_day,"
        "days_since_prior_order,product_id,add_to_cart_order,reordered,product_name,aisle_id,department_id",
        '{o}7,{u},prior,{k},{t:%w},{t:%H},7.0,{c},{l},0,"{n}",{g},{g}'),
    "Olist items": (READ, "f{c}e", "order_id,order_item_id,product_id,seller_id,shipping_limit_date,price,freight_value",
        "a{o}b,{l},f{c}e,s{g},{t},{p},13.29"),
    "Olist joined": (READ, "f{c}e", "order_id,customer_id,order_status,order_purchase_timestamp,order_approved_at,order_item_id,product_id,price",
        "a{o}b,c{o},<delivered/canceled>,{t},{t},{l},f{c}e,{p}"),
    "Dunnhumby journey": (READ, "{c}", "household_key,BASKET_ID,DAY,PRODUCT_ID,QUANTITY,SALES_VALUE,STORE_ID,RETAIL_DISC,TRANS_TIME,WEEK_NO",
        "{u},269848{o},{t:%j},{c},{q},{p},{s},-0.6,{t:%H%M},1"),
    "Dunnhumby sort-of-real": (READ, "PRD{c}", "SHOP_WEEK,SHOP_DATE,SHOP_WEEKDAY,SHOP_HOUR,QUANTITY,SPEND,PROD_CODE,PROD_CODE_10,PROD_CODE_20,CUST_CODE,BASKET_ID,BASKET_SIZE,STORE_CODE",
        "200607,{t:%Y%m%d},{t:%w},{t:%H},{q},{p},PRD{c},CL{g},DEP{g},CUST{u},9941001{o},L,STORE{s}"),
    "Dunnhumby Carbo-Loading": (READ, "{c}", "upc,dollar_sales,units,time_of_transaction,geography,week,household,store,basket,day,coupon",
        "{c},{p},{q},{t:%H%M},2,1,{u},{s},{o},{t:%j},0"),
    "Superstore": (READ, "FUR-{c}", "Row ID,Order ID,Order Date,Ship Date,Ship Mode,Customer ID,Customer Name,Segment,State,Product ID,Category,Sub-Category,Product Name,Sales,Quantity,Discount,Profit",
        '{r},CA-2016-{o},{t:%m/%d/%Y},{t:%m/%d/%Y},Second Class,CG-{u},Buyer {u},Consumer,Ohio,FUR-{c},G{g},G{g},"{n}",{p},{q},0,-4.1'),
    "Ta-Feng": (READ, "47101{c}", "TRANSACTION_DT,CUSTOMER_ID,AGE_GROUP,PIN_CODE,PRODUCT_SUBCLASS,PRODUCT_ID,AMOUNT,ASSET,SALES_PRICE",
        "{t:%m/%d/%Y},0110{u},45-49,115,1104{g},47101{c},{q},24,30"),
    "Bread Basket": (READ, "{n}", "Date,Time,Transaction,Item", '{t:%Y-%m-%d},{t:%X},{o},"{n}"'),
    "Bakery": (READ, "{n}", "TransactionNo,Items,DateTime,Daypart,DayType", '{o},"{n}",{t},Morning,Weekend'),
    "French bakery": (READ, "{n}", ",date,time,ticket_number,article,Quantity,unit_price", '{r},{t:%Y-%m-%d},{t:%H:%M},150{o}.0,"{n}",{q}.0,"0,90 €"'),
    "Groceries": (READ, "{n}", "Member_number,Date,itemDescription", '{u},{t:%d-%m-%Y},"{n}"'),
    "RetailRocket": (READ, "{c}", "timestamp,visitorid,event,itemid,transactionid", "{unix}000,{u},<transaction/view>,{c},<{o}/>"),
    "REES46": (REFUSED, "{c}", "event_time,event_type,product_id,category_id,category_code,brand,price,user_id,user_session",
        "{t} UTC,<purchase/view>,{c},2053{g},a.b,alba,{p},{u},s-{o}"),
    "H&M": (READ, "0{c}001", "t_dat,customer_id,article_id,price,sales_channel_id", "{t:%Y-%m-%d},00a{u}f,0{c}001,0.0508,2"),
    "Yoochoose buys": (REFUSED, "2145{c}", "", "420{o},{t:%Y-%m-%dT%X}.{l}14Z,2145{c},12462,{q}"),
    "Diginetica": (READ, "{c}", "sessionId;userId;timeframe;eventdate;ordernumber;itemId", "{o}1;NA;171{r};{t:%Y-%m-%d};16{o};{c}"),
    "Taobao": (READ, "{c}", "user_id,item_id,category_id,behavior_type,timestamp", "{u},{c},{g},<buy/pv>,{unix}"),
    "Acquire Valued Shoppers": (REFUSED, "{c}", "id,chain,dept,category,company,brand,date,productsize,productmeasure,purchasequantity,purchaseamount",
        "{u},205,7,{g},107{g},{c},{t:%Y-%m-%d},12,OZ,{q},{p}"),
    "Northwind": (READ, "{c}", "OrderID,ProductID,UnitPrice,Quantity,Discount", "10{o},{c},{p},{q},0"),
    "AdventureWorks": (READ, "{c}", "SalesOrderID,SalesOrderDetailID,CarrierTrackingNumber,OrderQty,ProductID,SpecialOfferID,UnitPrice,LineTotal,rowguid,ModifiedDate",
        "43{o},{r},4911-{o},{q},{c},1,{p},{p},B2-{r},{t}.000"),
    "AdventureWorks DW": (READ, "{c}", "ProductKey,OrderDateKey,CustomerKey,SalesOrderNumber,SalesOrderLineNumber,OrderQuantity,UnitPrice,OrderDate",
        "{c},{t:%Y%m%d},{u},SO43{o},{l},{q},{p},{t}"),
    "Classic Models": (READ, "S10_{c}", "ORDERNUMBER,QUANTITYORDERED,PRICEEACH,ORDERLINENUMBER,SALES,ORDERDATE,STATUS,PRODUCTLINE,PRODUCTCODE,CUSTOMERNAME",
        "10{o},{q},{p},{l},{p},{t:%m/%d/%Y} 0:00,<Shipped/Cancelled>,G{g},S10_{c},Firm {u}"),
    "Wide World Importers": (READ, "{n}", "OrderLineID,OrderID,StockItemID,Description,PackageTypeID,Quantity,UnitPrice", '{r},{o},{c},"{n}",7,{q},{p}'),
    "Contoso": (READ, "{c}", "Order Number,Line Item,Order Date,Delivery Date,CustomerKey,StoreKey,ProductKey,Quantity", "366{o},{l},{t:%m/%d/%Y},,{u},{s},{c},{q}"),
    "TPC-H": (REFUSED, "{c}", "l_orderkey|l_partkey|l_suppkey|l_linenumber|l_quantity|l_extendedprice|l_returnflag|l_shipdate", "{o}|{c}|{g}|{l}|{q}|{p}|N|1996-03-1{l}"),
    "Coffee shop": (READ, "{c}", "transaction_id,transaction_date,transaction_time,sales_outlet_id,staff_id,customer_id,instore_yn,order,line_item_id,product_id,quantity,line_item_amount",
        "{o},{t:%Y-%m-%d},{t:%X},{s},12,{u},N,1,{l},{c},{q},{p}"),
    "Coffee shop, a number a line": (REFUSED, "{c}", "transaction_id,transaction_date,transaction_time,transaction_qty,store_id,product_id,unit_price,product_detail",
        '{r},{t:%Y-%m-%d},{t:%X},{q},{s},{c},{p},"{n}"'),
    "Chipotle": (READ, "{n}", "order_id\tquantity\titem_name\tchoice_description\titem_price", "{o}\t{q}\t{n}\t[Salsa, [Rice, Beans]]\t${p} "),
    "Takeaway": (READ, "{n}", "Order Number,Order Date,Item Name,Quantity,Product Price,Total products", '16{o},{t:%d/%m/%Y %H:%M},"{n}",{q},{p},{z}'),
    "Restaurant orders": (READ, "{c}", "order_details_id,order_id,order_date,order_time,item_id", "{r},{o},{t:%m/%d/%y},{t:%I:%M:%S %p},{c}"),
    "Pizza sales": (REFUSED, "{n}", "pizza_id,order_id,pizza_name_id,quantity,order_date,unit_price,pizza_size,pizza_ingredients,pizza_name",
        '{r},{o},"{n}",{q},{t:%Y-%m-%d},{p},M,"Ham, Cheese, G{g}",G{g}'),
    "Market basket": (READ, "{n}", "BillNo;Itemname;Quantity;Date;Price;CustomerID;Country", "536{o};{n};{q};{t:%d.%m.%Y %H:%M};2,55;{u};France"),
    "Pakistan e-commerce": (READ, "k_{c}", "item_id,status,created_at,sku,price,qty_ordered,grand_total,increment_id,category_name_1,BI Status,Customer ID",
        "211{r},<complete/order_refunded>,{t:%m/%d/%Y},k_{c},{p},{q},{p},100147{o},G{g},<Net/Valid>,{u}"),
    "Amazon purchases": (REFUSED, "{n}", "Order Date,Purchase Price Per Unit,Quantity,Shipping Address State,Title,ASIN/ISBN (Product Code),Category,Survey ResponseID",
        '{t:%Y-%m-%d},{p},{q}.0,NJ,"{n}",B0{c},G{g},R_{u}'),
    "Square": (READ, "{n}", "Date,Time,Time Zone,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Transaction ID,Payment ID,Device Name,Event Type,Location,Customer ID,Customer Name",
        '{t:%Y-%m-%d},{t:%X},Eastern Time,G{g},"{n}",<{q}/-1>.0,Regular,,${p},T{o}x,P{o},Till,<Payment/Refund>,Shop {s},,'),
    "Toast": (READ, "{n}", "Location,Order Id,Order #,Sent Date,Order Date,Check Id,Server,Item Selection Id,Item Id,Master Id,SKU,Menu Item,Qty,Net Price,Void?",
        'Main,9000{o},{k},{t:%m/%d/%y %I:%M %p},{t:%m/%d/%y %I:%M %p},8000{o},A,7000{r},6000{c},5000{c},,"{n}",{q},{p},<false/true>'),
    "Loyverse": (READ, "{c}", "Date,Receipt number,Receipt type,Category,SKU,Item,Quantity,Gross sales,POS,Store,Customer name,Status",
        '{t:%d/%m/%Y %H:%M},{s}-1{o},<Sale/Refund>,G{g},{c},"{n}",{q},{p},POS {s},Main,,Closed'),
    "Zettle": (READ, "{n}", "Date,Time,Receipt number,Staff,Name,Variant,Unit,Quantity,Price (GBP),Final price (GBP),SKU", '{t:%Y-%m-%d},{t:%H:%M},{o},A,"{n}",,,{q},{p},{p},'),
    "SumUp": (READ, "{n}", "Date,Type,Transaction ID,Payment method,Quantity,Description,Category,SKU,Currency,Price (Gross)", '"{t:%d %b %Y, %H:%M}",<Sales/Refund>,TE{o},Cash,{q},"{n}",G{g},,GBP,{p}'),
    "Lightspeed": (READ, "{c}", "Date,Receipt Number,Line Type,Customer Code,Quantity,Subtotal,Details,Register,Status,Sku",
        '«{t},{o},Sale,{u},{z},{p},"{q} X {n}",Main,CLOSED,\n»{t},{o},Sale Line,,{q},{p},"{n}",,,{c}«\n{t},{o},Payment,,,,Cash,,,»'),
    "Etsy": (READ, "{n}", "Sale Date,Item Name,Buyer,Quantity,Price,Transaction ID,Listing ID,Date Paid,Ship State,Order ID,Variations,SKU",
        '{t:%m/%d/%y},"{n}",Buyer {u},{q},{p},31{r},9{c},{t:%m/%d/%Y},OH,28{o},"Size:M,Color:Red",'),
    "eBay": (READ, "2561{c}", ",,,\nSales Record Number,Order Number,Buyer Username,Buyer Name,Buyer Email,Item Number,Item Title,Custom Label,Quantity,Sold For,Sale Date,Transaction ID\n,,,",
        '«{o},12-0{o},b{u},Buyer {u},b{u}@example.com,,,,{z},${p},{t:%b-%d-%y},\n»{o},12-0{o},b{u},,,2561{c},"{n}",,{q},${p},{t:%b-%d-%y},1{r}', "\n,,,\n120,record(s) downloaded,\nSeller ID : shop"),
    "Amazon orders": (READ, "K-{c}", "amazon-order-id\tmerchant-order-id\tpurchase-date\tlast-updated-date\torder-status\tproduct-name\tsku\tasin\titem-status\tquantity\titem-price\tship-state",
        "113-{o}\t\t{t:%Y-%m-%dT%X}+00:00\t{t}\t<Shipped/Cancelled>\t{n}\tK-{c}\tB0{c}\t<Shipped/>\t{q}\t{p}\tOH"),
    "Amazon payments": (READ, "K-{c}", '"Includes Amazon Marketplace transactions"\n"All amounts in USD, unless specified"\ndate/time,settlement id,type,order id,sku,description,quantity,product sales',
        '"{t:%b %d, %Y %I:%M:%S %p} PST",771,<Order/Refund>,113-{o},K-{c},"{n}",{q},{p}'),
    "Magento": (READ, "K{c}", "item_id,order_id,parent_item_id,store_id,created_at,product_id,product_type,sku,name,qty_canceled,qty_ordered,qty_refunded,price",
        '{r},{o},NULL,1,{t},{c},simple,K{c},"{n}",<0/{q}>.0000,{q}.0000,0.0000,{p}'),
    "BigCommerce": (READ, "K{c}", "Order ID,Customer ID,Order Date,Order Status,Total Quantity,Product Details", "{o},{u},{t:%d/%m/%Y},<Shipped/Cancelled>,{z},",
        "Product ID: {c}, Product Qty: {q}, Product SKU: K{c}, Product Name: {n}, Product Weight: 1.0, Product Unit Price: {p}", "|"),
    "Odoo": (READ, "[K{c}] {n}", "Order Reference,Customer,Order Date,Status,Order Lines/Product,Order Lines/Quantity,Order Lines/Unit Price",
        '«S00{o}»,«Firm {u}»,«{t}»,«<Sales Order/Cancelled>»,"[K{c}] {n}",{q}.0,{p}'),
    "Odoo fields": (READ, "{n}", "id,name,partner_id,date_order,order_line/product_id,order_line/product_uom_qty", '«sale_order_{o}»,«S00{o}»,«Firm {u}»,«{t}»,"{n}",{q}'),
    "Squarespace": (READ, "SQ{c}", "Order ID,Email,Financial Status,Paid at,Fulfillment Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at",
        '00{o},b{u}@example.com,«<PAID/REFUNDED>»,«{t} -0400»,«fulfilled»,«{t} -0400»,{q},"{n}",{p},SQ{c},'),
    "Shopify sales": (READ, "K{c}", "Order ID,Sale ID,Date,Order,Transaction type,Sale type,Product type,Product,Variant SKU,Net quantity,Gross sales",
        '55{o},77{r},{t},#1{o},product,<order/return>,G{g},"{n}",K{c},<{q}/-1>,{p}'),
    "Wix": (READ, "{n}", "Order number,Date created,Time,Contact email,Item,Variant,SKU,Qty,Quantity refunded,Price,Payment status,Fulfillment status",
        '10{o},"{t:%b %d, %Y}",{t:%I:%M:%S %p},b{u}@example.com,"{n}",,,{q},0,{p},<Paid/Refunded>,Fulfilled'),
    "Shopee": (READ, "K{c}", "Order ID,Order Status,Return / Refund Status,Order Creation Date,Parent SKU Reference No.,Product Name,SKU Reference No.,Deal Price,Quantity,Username (Buyer)",
        '2605{o}A,<Completed/Cancelled>,,{t:%Y-%m-%d %H:%M},P{g},"{n}",K{c},{p},{q},b{u}'),
    "Lazada": (READ, "K{c}", "orderItemId,orderType,sellerSku,createTime,orderNumber,customerName,unitPrice,itemName,status", '5{r},Normal,K{c},{t:%d %b %Y %H:%M},4{o},B{u},{p},"{n}",<delivered/canceled>'),
    "OpenCart": (READ, "{c}", "order_product_id,order_id,product_id,name,model,quantity,price,total", '{r},{o},{c},"{n}",M{c},{q},{p},{p}'),
    "WooCommerce tables": (READ, "{n}", "order_item_id,order_item_name,order_item_type,order_id", '{r},"{n}",line_item,{o}'),
    "WooCommerce tables, every type": (READ, "{n}", "order_item_id,order_item_name,order_item_type,order_id",
        '«9{r},Flat rate,shipping,{o}\n8{r},GB-VAT-1,tax,{o}\n»{r},"{n}",line_item,{o}'),
    "WordPress posts": (READ, "{n}", "order_id,post_status,order_item_name", '{o},<wc-processing/wc-refunded>,"{n}"'),
    "Xero with credit notes": (READ, "{n}", "InvoiceNumber,Description,Quantity,Type", '<INV/CN>-{o},"{n}",{q},<Sales invoice/Sales credit note>'),
    "QuickBooks with credit memos": (READ, "{n}", "Transaction Type,Invoice No,Product,Qty", '<Invoice/Credit Memo>,1{o},"{n}",{q}'),
    "Status with a reason": (READ, "{n}", "order,item,status", '{o},"{n}",<Refunded (partial)/Cancelled - out of stock>'),
    "PrestaShop states": (READ, "{n}", "id_order,product_name,status", '{o},"{n}",<Payment accepted/Payment error>'),
    "Return status": (READ, "{n}", "order,item,return_status", '{o},"{n}",<Not Returned/Returned>'),
    "Deleted lines": (READ, "{n}", "order,item,is_deleted", '{o},"{n}",<0/1>'),
    "QuickBooks": (REFUSED, "{n}", "Shop Ltd\nSales by Customer Detail\n\nDate,Transaction Type,Num,Customer,Product/Service,Memo/Description,Qty,Sales Price", '{t:%m/%d/%Y},<Invoice/Credit Memo>,1{o},Firm {u},"{n}",,<{q}/-1>,{p}'),
    "SAP": (REFUSED, "000{c}", "MANDT;VBELN;POSNR;MATNR;ARKTX;KWMENG;NETWR;ERDAT", "100;0004{o};0000{l}0;000{c};{n};{q},000;2,50;{t:%d.%m.%Y}"),
    "Dynamics": (REFUSED, "{n}", "Document No.,Line No.,Sell-to Customer No.,Type,No.,Description,Quantity,Unit Price", '103{o},{l}0000,{u},Item,{c},"{n}",{q},{p}'),
    "GA4": (READ, "K{c}", "event_date,event_name,user_pseudo_id,transaction_id,item_id,item_name,quantity", '{t:%Y%m%d},<purchase/view_item>,{u}.77,<{o}/(not set)>,K{c},"{n}",1'),
    "German till": (READ, "{c}", "Datum;Uhrzeit;Kasse;Bon-Nr.;Pos;Artikel-Nr.;Bezeichnung;Menge;Einzelpreis", "{t:%d.%m.%Y};{t:%H:%M};{s};{o};{l};{c};{n};<{q}/-1>;2,50"),
    "German till, daily numbers": (REFUSED, "{n}", "Datum;Bon;Artikel;Anzahl;Preis", "{t:%d.%m.%Y};{k};{n};<{q}/-1>;2,50"),
    "French till": (REFUSED, "{n}", "Date;Heure;N° ticket;Désignation;Qté;Prix TTC", "{t:%d/%m/%Y};{t:%H:%M};{o};{n};<{q}/-1>;2,50"),
    "Spanish shop": (REFUSED, "{n}", "Nº Pedido;Fecha;Estado;Producto;Unidades;Precio", "{o};{t:%d/%m/%Y};<Entregado/Cancelado>;{n};{q};2,50"),
    "Japanese till": (REFUSED, "49{c}", "取引日時,店舗,レシート番号,JANコード,商品名,数量,単価", '{t:%Y/%m/%d %H:%M},{s},{o},49{c},"{n}",<{q}/-1>,{c}0'),
    "Japanese dates": (REFUSED, "{c}", "order_id,date,sku", "{o},{t:%Y年%m月%d日},{c}"),
    "Turkish market": (REFUSED, "{c}", "ID,ITEMCODE,ITEMNAME,FICHENO,DATE_,AMOUNT,PRICE,BRANCHNR,CLIENTCODE", '{r},{c},"{n}",1{o},{t:%Y-%m-%d},{q},{p},{s},{u}'),
    "Iowa liquor": (REFUSED, "{c}", "Invoice/Item Number,Date,Store Number,Item Number,Item Description,Bottles Sold", 'INV-{o}0000{l},{t:%m/%d/%Y},{u},{c},"{n}",{q}'),
    "Online Retail II": (READ, "{c}", "Invoice,StockCode,Description,Quantity,InvoiceDate,Price,Customer ID,Country", '</C>489{o},{c},"{n}",<{q}/-{q}>,{t},{p},{u}.0,EIRE'),
    "Electronics sales": (READ, "{n}", "Order ID,Product,Quantity Ordered,Price Each,Order Date,Purchase Address", '176{o},"{n}",{q},{p},{t:%m/%d/%y %H:%M},"{u} 1st St, Dallas, TX"'),
    "Jewellery purchases": (REFUSED, "1842{c}", "", "{t} UTC,1924{o},1842{c},{q},1806{g},jewelry.ring,0,{p},1515{u},,red,gold"),
    "Extended Bakery": (REFUSED, "{c}", "", "{o},{q},{c}"),
    "Instacart, no header": (REFUSED, "{c}", "", "{o},{c},{l},1"),
    "Foodmart": (REFUSED, "{c}", "product_id,time_id,customer_id,promotion_id,store_id,store_sales,unit_sales", "{c},{t:%j},{u},0,{s},{p},{q}"),
    "Sales transactions": (READ, "{c}", "TransactionNo,Date,ProductNo,ProductName,Price,Quantity,CustomerNo", '581{o},{t:%m/%d/%Y},{c},"{n}",{p},<{q}/-{q}>,{u}'),
    "Customer and day number": (REFUSED, "{n}", "Customer,Day,Product", '{u},{t:%j},"{n}"'),
    "Receipts by till": (REFUSED, "{c}", "day,till,receipt,ean", "{t:%j},1,{k},{c}"),
    "Pharmacy": (READ, "{n}", "BillNo,BillDate,DrugName,Item,Qty,ReturnQuantity", '{o},{t:%Y-%m-%d},G{g},"{n}",<{q}/0>,<0/1>'),
    "theLook": (READ, "{c}", "id,order_id,user_id,product_id,inventory_item_id,status,created_at,returned_at,sale_price",
        "{r},{o},{u},{c},9{r},<Complete/Returned>,{t:%Y-%m-%d} 1{l}:07:00 UTC,</{t}>,{p}"),
    "Maven toys": (READ, "{c}", "order_item_id,created_at,order_id,product_id,is_primary_item,price_usd", "{r},{t},{o},{c},1,{p}"),
    "Sakila": (REFUSED, "{c}", "rental_id,rental_date,inventory_id,customer_id,return_date,staff_id", "{r},{t},{c},{u},{t},{s}"),
    "Clover": (READ, "{n}", "Line Item Date,Order Employee ID,Item ID,Item Name,Order ID,Item Revenue,Refunded,Order Payment State",
        '{t:%d-%b-%Y %I:%M %p} EDT,E{s},,"{n}",Z{o}Q,{p},<false/true>,Paid'),
    "Shopware": (REFUSED, "SW{c}", "orderNumber;orderDateTime;stateMachineState.name;lineItems.productNumber;lineItems.quantity", "100{o};{t};<Done/Cancelled>;SW{c};{q}"),
    "Xero": (READ, "{n}", "ContactName,InvoiceNumber,InvoiceDate,InventoryItemCode,Description,Quantity,UnitAmount,Type,Status",
        'Firm {u},INV-{o},{t:%d/%m/%Y},K{c},"{n}",{q}.0000,{p},Sales invoice,<Paid/Voided>'),
    "PayPal": (READ, "{n}", "Date,Time,Name,Type,Status,Gross,Transaction ID,Item Title,Item ID,Quantity", '{t:%d/%m/%Y},{t:%X},Buyer {u},Shopping Cart Item,<Completed/Denied>,{p},8X{o},"{n}",,{q}'),
    "Russian till": (REFUSED, "{n}", "Дата;Чек;Номенклатура;Количество;Сумма", "{t:%d.%m.%Y %X};{o};{n};<{q}/-1>;{q}50,00"),
    "Brazilian shop": (REFUSED, "{n}", "id_venda;data;cliente;produto;valor", "{o};{t:%d/%m/%Y};{u};{n};R$ 2,50"),
    "Lists of ids": (REFUSED, "{c}", "Transaction_ID,Date,Customer_Name,Total_Items,Product", "1000{o},{t},Buyer {u},{z},", "{c}", ", "),
    "Lists of names": (READ, "{m}", "TransactionID,CustomerID,Timestamp,Products", "{o},C{u},{t},", "{m}", ", "),
    "Zomato": (REFUSED, "{m}", "Restaurant ID,Order ID,Order Placed At,Order Status,Items in order", '{s},61{o},"{t:%I:%M %p, %B %d %Y}",<Delivered/Rejected>,', "{q} x {m}", ", "),
}  # fmt: skip


def synthetic(header, row, more="", between=None):
    """The file's text, and the fields of each line of each sale."""
    chance, rows, sales = random.Random(0), [], []
    for order in range(120):
        day, in_day = divmod(order, 8)
        moment = datetime(2026, 5, 8 + day, 9) + timedelta(minutes=47 * in_day)
        items, sold = chance.sample(range(len(NAMES)), chance.choice([1, 1, 2, 3, 4, 6])), order % 9 != 4
        fields = {"o": order + 1, "k": in_day + 1, "u": 300 + order * 7 % 31, "s": 1 + order % 3, "t": moment}
        fields |= {"z": len(items), "unix": int((moment - datetime(1970, 1, 1)).total_seconds())}
        lines = [
            fields
            | {
                "l": line,
                "r": len(rows) + line,
                "n": NAMES[item],
                "m": NAMES[item].replace(",", ""),
                "c": 501 + 3 * item,
                "g": item % 7,
            }
            | {"q": chance.choice([1, 1, 1, 2, 3]), "p": f"{2 + item % 11}.95"}
            for line, item in enumerate(items, 1)
        ]
        form = re.sub("<(.*?)/(.*?)>", r"\1" if sold else r"\2", row)
        if between:
            rows.append(
                form.format(**fields) + '"' + between.join(more.format(**line) for line in lines) + '"'
            )
        else:
            rows += [re.sub("(?s)«(.*?)»", r"\1" * (line["l"] == 1), form).format(**line) for line in lines]
        sales += [lines] * (sold or "<" not in row)
    return "\n".join([header, *rows]).lstrip() + more * (not between), sales


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(saved, name):
    refused, item, *shape = SHAPES[name]
    text, sales = synthetic(*shape)
    assert read(saved(text), refused) == [{item.format(**line) for line in lines} for lines in sales]


def test_unknown_headings_over_shuffled_rows_get_just_the_right_command(saved):
    header, *rows = synthetic(*SHAPES["German till, daily numbers"][2:])[0].splitlines()
    random.Random(1).shuffle(rows)
    commands = advised(saved("\n".join([header, *rows])))
    assert commands == [{"order_column": ["Bon", "Datum"], "item_column": "Artikel"}]
